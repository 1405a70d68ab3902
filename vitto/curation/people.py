"""What people ask for: teaching, and configuring an agent."""

from vitto.curation.draft import Draft
from vitto.schemas.content import Note
from vitto.schemas.facts import AgentConfigured, ItemAdded
from vitto.schemas.inbox import Configure, Teach
from vitto.schemas.items import SELF_LEARNED, Item


def teach(draft: Draft, command: Teach) -> None:
    """No cap, rate or similarity refuses it. Only the very same text is a repeat.

    If the agent had learned that text by itself, the item keeps its id and becomes the person's.
    """
    twin = draft.agent.corpus.with_text(command.digest)
    if twin is not None and twin.source != SELF_LEARNED:
        return
    item_id = command.item_id if twin is None else twin.id
    item = Item(
        id=item_id,
        serial=draft.agent.profile.items_added,
        created_at=draft.now,
        digest=command.digest,
        text=draft.store(item_id, command.text),
        vector=draft.store(f"{item_id}/vector", command.vector),
        kind=command.kind,
        status="active",
        source="taught",
        scope=command.scope,
        topic=command.topic,
    )
    draft.record_item(ItemAdded(item))


def configure(draft: Draft, command: Configure, agent_key: str) -> None:
    profile = draft.agent.profile
    notes = {name: draft.store(f"{agent_key}/{name}", Note(value)) for name, value in command.notes.items()}
    policy = {key: value for key, value in (profile.policy | command.policy).items() if value is not None}
    self_learning = profile.self_learning if command.self_learning is None else command.self_learning
    draft.record(AgentConfigured(profile.notes | notes, policy, self_learning))
