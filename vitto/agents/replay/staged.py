"""The changes that are staged for an agent, and the curator's part in a switch."""

import msgspec

from vitto.curation import switch
from vitto.curation.draft import Draft
from vitto.projections import documents
from vitto.projections.store import Store
from vitto.schemas.commands import Switch
from vitto.schemas.content import Vector
from vitto.schemas.facts import DocumentRemoved
from vitto.schemas.replay import STAGED, UNDO, Change

_read = msgspec.json.Decoder(Change).decode


def changes(store: Store, agent_id: str, replay_id: str, run: str | None) -> list[Change]:
    """Those of a run or, with none, those that undo the replay."""
    filed = documents.of_agent(store, agent_id, STAGED if run else UNDO)
    return [_read(note) for _, label, key in filed if label == (run or replay_id) and (note := store.note(key))]


def carry_out(draft: Draft, command: Switch, store: Store) -> None:
    """Only an agent's last replay can be undone."""
    if not switch.holds(draft, command):
        return
    staged = changes(store, command.agent_id, command.replay_id, command.run)
    draft.know_tasks(store.tasks([change.item.origin or change.item.id for change in staged]))
    undoing = switch.switch(draft, command, staged, lambda item: store.body(item.vector, Vector))
    for collection in (STAGED, UNDO) if undoing is not None or not command.run else (STAGED,):
        for document_id, _, _ in documents.of_agent(store, command.agent_id, collection):
            draft.record(DocumentRemoved(document_id))
    for change in undoing if undoing and command.run else ():
        switch.stage(draft, UNDO, command.replay_id, change)
