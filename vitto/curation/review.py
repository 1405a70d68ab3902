"""A person's decision on an item, and taking it back."""

from msgspec.structs import replace

from vitto.curation import conflicts, outcomes, statements
from vitto.curation.draft import Draft
from vitto.schemas.commands import Review, Undo
from vitto.schemas.facts import ItemAdded, ItemAmended, ItemRuled
from vitto.schemas.items import Item, Ruled, Ruling


def decide(draft: Draft, command: Review) -> None:
    """No cap or rate holds back what a person approves."""
    corpus = draft.agent.corpus
    if (item := corpus.items.get(command.item_id)) is None:
        return
    if not command.approve:
        for each in filter(None, map(corpus.items.get, statements.kin(item))):
            _rule(draft, each, "reject", command.reviewer)
            draft.drop(each, "withdrawn")
        return
    if command.edit and (twin := corpus.with_text(command.edit[1])) and twin.id != item.id:
        return
    if item.source == "correction" and item.status == "candidate":
        return
    item = _rule(draft, item, "edit" if command.edit else "approve", command.reviewer)
    vector = draft.store(f"{item.id}/vector", command.vector) if command.vector else None
    if command.edit is not None:
        text, digest = command.edit
        unscored = replace(item, edited=True, score=None, judgement=None, vector=vector, questions=None)
        draft.record_item(ItemAdded(replace(unscored, digest=digest, text=draft.store(f"{item.id}/{digest}", text))))
    draft.record_item(ItemAmended(item.id, approved=True, validated=True, cluster=command.cluster))
    if item.status == "active":
        conflicts.dismiss(draft, item)
    else:
        statements.activate(draft, item, vector)


def can_undo(item: Item) -> bool:
    """Only the latest decision, and only while the item is as that left it."""
    if item.ruling is None or item.ruling.before is None:
        return False
    return item.reason == "withdrawn" if item.ruling.decision == "reject" else item.status == "active"


def undo(draft: Draft, command: Undo) -> None:
    """An outcome that has come since then counts, and upkeep restores the caps."""
    item = draft.item(command.item_id)
    if item is None or item.ruling is None or command.revision not in (None, draft.agent.profile.revision):
        return
    for each in filter(None, map(draft.item, statements.kin(item) if item.banned else [item.id])):
        if each.ruling and each.ruling.time == command.time and can_undo(each):
            _restore(draft, each, command.reviewer)
    if item.kind != "example":
        statements.follow_outcome(draft, command.origin)
    elif (outcome := draft.task(command.origin).outcome) and (restored := draft.agent.corpus.items.get(item.id)):
        outcomes.rejudge(draft, restored, outcome)


def _rule(draft: Draft, item: Item, decision: Ruled, reviewer: str) -> Item:
    before = replace(item, ruling=None, trial=None, behind=None)
    displaced = None if decision == "reject" else draft.agent.corpus.in_series.get(item.series or "")
    ruling = Ruling(decision, reviewer, draft.now, before, None if displaced == item.id else displaced)
    draft.record_item(ItemRuled(item.id, ruling))
    return draft.agent.corpus.items[item.id]


def _restore(draft: Draft, item: Item, reviewer: str) -> None:
    if item.ruling is None or (before := item.ruling.before) is None:
        return
    corpus = draft.agent.corpus
    if (twin := corpus.with_text(before.digest)) and twin.id != item.id:
        if twin.status != "candidate":
            return
        draft.drop(twin, "duplicate")
    restored = replace(before, ruling=Ruling("undo", reviewer, draft.now), conflicts=item.conflicts)
    if before.awaits_task and draft.task(before.origin or "").known_origin:
        restored = replace(restored, awaits_task=False)
    elif before.awaits_task and before.origin in corpus.awaited:
        return  # a later correction waits for the same task
    if before.status == "active" and item.status != "active":
        statements.reinstate(draft, restored)
    else:
        draft.record_item(ItemAdded(restored))
    conflicts.renew(draft, item.id, before.conflicts)
    corpus = draft.agent.corpus
    if corpus.serves_unvouched(item.id) and corpus.rivals(unvouched := corpus.items[item.id]):
        draft.drop(unvouched, "superseded")  # by a lesson that came while it was approved
    if (displaced := draft.item(item.ruling.displaced or "")) and displaced.reason == "superseded":
        statements.reinstate(draft, displaced)
