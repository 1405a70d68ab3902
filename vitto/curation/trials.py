"""With a model set, a candidate that has its place is on trial until the judge has scored it."""

from msgspec.structs import replace

from vitto.curation.admission import land
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict
from vitto.curation.windows import HOUR
from vitto.schemas.commands import Judged, Misjudged, RecordVerdict
from vitto.schemas.content import Note
from vitto.schemas.facts import ItemJudged, ItemMoved, TrialScheduled, VerdictRecorded
from vitto.schemas.items import Item, Judgement

MOST_STRIKES = 8
_STRIKES = {"bad-reply": 2, "error": 1, "outage": 0}
"""Four bad replies end a trial, or eight errors from a model that was well. An outage never does."""

_FIRST_DELAY = 2000


def conclude(draft: Draft, result: Judged) -> None:
    if result.item_id in draft.agent.corpus.on_trial:
        record_verdict(draft, result)
        end(draft, draft.agent.corpus.items[result.item_id])


def end(draft: Draft, judged: Item) -> None:
    """The limits are checked once more: the policy or the corpus may have changed during the call."""
    if draft.agent.corpus.lane(judged).verdict is Verdict.DISCARD:
        draft.drop(judged, "low-score")
    elif judged.trial:
        land(draft, judged, judged.trial)


def record_verdict(draft: Draft, result: Judged) -> None:
    draft.record_item(ItemJudged(result.item_id, _judgement(draft, result)))


def keep_verdict(draft: Draft, command: RecordVerdict) -> None:
    result = command.verdict
    if draft.may_keep(result.item_id, command.trace):
        draft.record(VerdictRecorded(command.digest, _judgement(draft, result), result.item_id, command.subject))


def _judgement(draft: Draft, result: Judged) -> Judgement:
    reason = draft.store(f"{result.item_id}/verdict", Note(result.reason))
    return Judgement(result.score, reason, result.model, result.rubric, result.cost)


def postpone(draft: Draft, failure: Misjudged) -> None:
    """A failure is never a score. The candidate is tried again, ever later, and in the end goes to a person."""
    item = draft.agent.corpus.items.get(failure.item_id)
    if item is None or item.trial is None or item.trial.tries != failure.tries:
        return
    strikes = item.trial.strikes + _STRIKES[failure.kind]
    if strikes >= MOST_STRIKES:
        draft.record_item(ItemMoved(item.id, "review", "judge-failed"))
    else:
        delay = min(_FIRST_DELAY * 3**failure.tries, HOUR)
        later = replace(item.trial, due=draft.now + delay, tries=failure.tries + 1, strikes=strikes)
        draft.record_item(TrialScheduled(item.id, later))
