"""What people ask for: teaching, and configuring an agent."""

from vitto.curation.draft import Draft
from vitto.schemas.commands import Configure, Teach
from vitto.schemas.content import Note
from vitto.schemas.facts import AgentConfigured, GuardMoved, ItemAdded
from vitto.schemas.items import SELF_LEARNED, Item
from vitto.schemas.keys import derived_id
from vitto.schemas.policy import merged


def teach(draft: Draft, command: Teach) -> None:
    """No cap, rate or similarity refuses it. Only the very same text is a repeat.

    If the agent had learned that text by itself, the item keeps its id and becomes the person's. Teaching
    again what is in review, or in a conflict, makes it the latest word.
    """
    corpus = draft.agent.corpus
    twin = corpus.with_text(command.digest)
    if twin is not None and twin.source != SELF_LEARNED and twin.status == "active" and not corpus.rivals(twin):
        return
    serial, item_id = draft.agent.profile.items_added, command.item_id if twin is None else twin.id
    if twin is None and item_id in corpus.items:  # it has been edited since, and is another text now
        item_id = derived_id(item_id, serial)
    item = Item(
        id=item_id,
        serial=serial,
        created_at=draft.now,
        digest=command.digest,
        text=draft.store(item_id, command.text),
        vector=draft.store(f"{item_id}/vector", command.vector),
        kind=command.kind,
        status="active",
        source="taught",
        scope=command.scope,
        topic=command.topic,
        series=command.series,
        cluster=command.cluster,
        conflicts=twin.conflicts if twin else (),
    )
    draft.record_item(ItemAdded(item))


def configure(draft: Draft, command: Configure, agent_key: str) -> None:
    profile = draft.agent.profile
    notes = {name: draft.store(f"{agent_key}/{name}", Note(value)) for name, value in command.notes.items()}
    policy = merged(profile.policy, command.policy)
    self_learning = profile.self_learning if command.self_learning is None else command.self_learning
    draft.record(AgentConfigured(profile.notes | notes, policy, self_learning))
    # A program that keeps all of an agent's settings in step is no person who has looked into the harm.
    is_meant = not profile.self_learning or not (command.notes or command.policy)
    if command.self_learning and is_meant and draft.agent.watch.phase == "halted":
        draft.record(GuardMoved("watching"))
