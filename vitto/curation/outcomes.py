"""Outcomes count whether they come with their task, before it or days later."""

from msgspec.structs import replace

from vitto.curation import pool, statements
from vitto.curation.admission import release
from vitto.curation.corpus import merit
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict, evidence, objection, verdict
from vitto.curation.tasks import outranks
from vitto.schemas.facts import ItemMoved, ItemRescored, OutcomeRecorded, TaskSettled, TextRequested
from vitto.schemas.items import SELF_LEARNED, Item, Outcome, Refusal

_REVERSIBLE = frozenset({None, "failed", "low-score", "pool-full", "duplicate"})
"""The fates that a better outcome can change. None: it was a candidate once."""

_FINAL = frozenset({"withdrawn", "vetoed", "superseded", "merged", "echo", "harmful", "erased"})
"""An item that ended so was refused for its text, which no outcome changes."""


def holding(reported: Outcome | None, own: Outcome | None) -> Outcome | None:
    """The later of an outcome already reported and the one that a task brings along."""
    if reported is None or own is None:
        return reported or own
    if own.time <= reported.time:
        return reported
    # A bare score doesn't undo a check that was made.
    return own if own.success is not None else replace(own, success=reported.success)


def report(draft: Draft, key: str, scope: str | None, outcome: Outcome) -> None:
    task = draft.task(key)
    if task.outcome is not None and outcome.time < task.outcome.time:
        return
    draft.record_task(OutcomeRecorded(key, outcome))
    corpus = draft.agent.corpus
    if item := corpus.items.get(key):
        rejudge(draft, item, outcome)
    elif task.origin is not None and task.reason in _REVERSIBLE and key not in corpus.wanted:
        if (ended := draft.item(key)) and ended.reason in _FINAL:
            return
        if reason := objection(outcome, corpus.policy):
            draft.record_task(TaskSettled(key, reason))
        elif ended and ended.approved and ended.text and ended.reason in ("failed", "low-score"):
            verified, score = evidence(outcome)
            draft.record_task(TaskSettled(key))
            statements.reinstate(draft, replace(ended, verified=verified, score=score))
        elif _improves(draft, task.outcome, outcome):
            reason = _hopeless(draft, task.origin.digest, scope, outcome)
            draft.record_task(TextRequested(key) if reason is None else TaskSettled(key, reason))


def rejudge(draft: Draft, item: Item, outcome: Outcome) -> None:
    if item.source != SELF_LEARNED or item.edited:
        return
    agent = draft.agent
    before = agent.corpus.lane(item)
    draft.record_item(ItemRescored(item.id, *evidence(outcome)))
    lane = agent.corpus.lane(agent.corpus.items[item.id])
    if reason := objection(outcome, agent.policy):
        draft.drop(item, reason)
    elif lane.verdict is before.verdict or item.approved:
        return
    elif item.status == "active" and lane.verdict is Verdict.REVIEW:
        draft.record_item(ItemMoved(item.id, "review"))
    elif item.status == "review" and not agent.needs_review(lane):
        release(draft, agent.corpus.items[item.id])


def _improves(draft: Draft, before: Outcome | None, after: Outcome) -> bool:
    policy = draft.agent.policy
    if objection(before, policy):
        return True
    return verdict(*evidence(after), policy) > verdict(*evidence(before), policy)


def _hopeless(draft: Draft, digest: str, scope: str | None, outcome: Outcome) -> Refusal | None:
    """Why fetching the text again would be wasted, if it would."""
    agent, policy = draft.agent, draft.agent.policy
    if twin := agent.corpus.with_text(digest):
        return None if outranks(draft, outcome, twin) else "duplicate"
    lane = agent.corpus.lane_for(scope, None, *evidence(outcome))
    entry = pool.entry(agent, lane, merit(*evidence(outcome), policy), draft.now, len(agent.corpus.wanted))
    return "pool-full" if entry is pool.Entry.REFUSED else None
