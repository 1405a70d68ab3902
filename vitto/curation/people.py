"""What people ask for: teaching, importing, and configuring an agent."""

from vitto.curation.conflicts import contest
from vitto.curation.corpus import Corpus
from vitto.curation.draft import Draft
from vitto.schemas.commands import Configure, Contest, Teach
from vitto.schemas.content import Note
from vitto.schemas.facts import AgentConfigured, GuardMoved, ItemAdded
from vitto.schemas.items import SELF_LEARNED, Item, Refusal
from vitto.schemas.keys import derived_id
from vitto.schemas.policy import merged


def teach(draft: Draft, command: Teach) -> None:
    """No cap, rate or similarity refuses it. Only the very same text is a repeat.

    If the agent had learned that text by itself, the item keeps its id and becomes the person's. Teaching
    again what is in review, or in a conflict, makes it the latest word.
    """
    if command.imported:
        _take_import(draft, command)
        return
    corpus = draft.agent.corpus
    twin = corpus.with_text(command.digest)
    if twin is not None and twin.source != SELF_LEARNED and twin.status == "active" and not corpus.rivals(twin):
        return
    item_id = command.item_id if twin is None else twin.id
    if twin is None and item_id in corpus.items:  # it has been edited since, and is another text now
        item_id = derived_id(item_id, draft.agent.profile.items_added)
    _add(draft, command, item_id, twin.conflicts if twin else ())


def precedent(corpus: Corpus, digest: str, earlier: Item | None) -> Item | Refusal | None:
    """What keeps an import from being added: the item that stands for it, or the ban on its text.

    `earlier` is the item with its id. Unlike teaching, importing again overrules nothing that has happened since.
    """
    twin = corpus.with_text(digest)
    return twin if twin and not twin.unvouched else earlier or corpus.ban_on(digest)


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


def _take_import(draft: Draft, command: Teach) -> None:
    """It keeps its own id even where the agent had learned its text, since that is how it is known once edited."""
    if precedent(draft.agent.corpus, command.digest, draft.item(command.item_id)):
        return
    if learned := draft.agent.corpus.with_text(command.digest):
        draft.drop(learned, "superseded")
    _add(draft, command, command.item_id, ())
    contest(draft, Contest(command.agent_id, command.item_id, command.twins))


def _add(draft: Draft, command: Teach, item_id: str, conflicts: tuple[str, ...]) -> None:
    item = Item(
        id=item_id,
        serial=draft.agent.profile.items_added,
        created_at=draft.now,
        digest=command.digest,
        text=draft.store(item_id, command.text),
        vector=draft.store(f"{item_id}/vector", command.vector),
        kind=command.kind,
        status="active",
        source="imported" if command.imported else "taught",
        scope=command.scope,
        topic=command.topic,
        series=command.series,
        cluster=command.cluster,
        conflicts=conflicts,
        subject=command.subject,
    )
    draft.record_item(ItemAdded(item))
