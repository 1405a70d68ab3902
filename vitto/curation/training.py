"""Train: a person has an agent's pool chosen from at once, and its examples put to the gate again."""

from vitto.curation.admission import release
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict
from vitto.curation.trials import record_verdict
from vitto.schemas.commands import LendPlaces, MarkValidated, Validate
from vitto.schemas.facts import ItemAmended, ItemJudged, ItemMoved, PlacesLent
from vitto.schemas.items import ADMITTED, Item
from vitto.schemas.policy import Policy


def awaits_validation(item: Item, policy: Policy) -> bool:
    """What a person taught has no score until it is judged."""
    worth_it = item.grade is None or item.grade >= policy.review_score
    if item.reason == "harmful":
        return False
    return item.kind == "example" and item.status in ADMITTED and not item.validated and worth_it


def lend_places(draft: Draft, command: LendPlaces) -> None:
    """One for each candidate that waits now. The caps, the duplicate check and the budget still bind."""
    draft.record(PlacesLent(draft.agent.corpus.pool_size if command.lend else 0))


def validate(draft: Draft, command: Validate) -> None:
    agent = draft.agent
    item = agent.corpus.items.get(command.item_id)
    if item is None or not awaits_validation(item, agent.policy):
        return
    if command.verdict is not None:
        record_verdict(draft, command.verdict)
    elif (recorded := draft.judgement(item.digest)) and recorded != item.judgement:
        draft.record_item(ItemJudged(item.id, recorded))
    item = agent.corpus.items[item.id]
    if agent.needs_judge(item):
        return
    lane = agent.corpus.lane(item)
    if lane.verdict is Verdict.ACCEPT:
        draft.record_item(ItemAmended(item.id, validated=True))
        if item.status == "review" and not agent.needs_review(lane):
            release(draft, item)
    elif lane.verdict is Verdict.DISCARD:
        draft.record_item(ItemMoved(item.id, "retired" if item.unvouched else "review", "low-score"))
    elif (
        lane.verdict is Verdict.REVIEW and item.unvouched and (item.status == "active" or item.reason == "judge-failed")
    ):
        draft.record_item(ItemMoved(item.id, "review"))


def mark_validated(draft: Draft, command: MarkValidated) -> None:
    for item in filter(None, map(draft.agent.corpus.items.get, command.item_ids)):
        draft.record_item(ItemAmended(item.id, validated=command.validated))
