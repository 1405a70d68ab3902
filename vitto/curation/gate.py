"""The quality gate: 7 and up is accepted, 5 to 6.9 goes to review, and below 5 is discarded."""

from enum import IntEnum

from vitto.schemas.items import Outcome, Refusal
from vitto.schemas.policy import Policy


class Verdict(IntEnum):
    """From worst to best."""

    DISCARD = 0
    NONE = 1
    REVIEW = 2
    ACCEPT = 3


def verdict(verified: bool, score: float | None, policy: Policy) -> Verdict:
    """The score decides. With none, a verified success is accepted, and any other task waits."""
    if score is None:
        return Verdict.ACCEPT if verified else Verdict.NONE
    if score >= policy.accept_score:
        return Verdict.ACCEPT
    return Verdict.REVIEW if score >= policy.review_score else Verdict.DISCARD


def evidence(outcome: Outcome | None) -> tuple[bool, float | None]:
    """Whether a task is a verified success, and its score."""
    return (False, None) if outcome is None else (outcome.success is True, outcome.score)


def objection(outcome: Outcome | None, policy: Policy) -> Refusal | None:
    """Why an outcome rules its task out, if it does. A failure beats any score."""
    if outcome is None:
        return None
    if outcome.success is False:
        return "failed"
    if outcome.score is not None and verdict(False, outcome.score, policy) is Verdict.DISCARD:
        return "low-score"
    return None
