"""Carries out an erasure in one partition."""

from collections.abc import Callable

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.projections import erasures
from vitto.projections.state import State
from vitto.schemas.erasure import Erasure
from vitto.schemas.facts import AgentDeleted, ItemAdded
from vitto.schemas.items import Item, Status
from vitto.schemas.keys import Keyring, derived_id


def erase(erasure: Erasure, state: State, keys: Keyring, draft_of: Callable[[str], Draft | None]) -> None:
    """`draft_of` gives None for an agent of another partition. Each item leaves a husk, which bans its text."""
    if erasure.kind == "agent" and erasure.agent_id and (draft := draft_of(erasure.agent_id)):
        draft.record(AgentDeleted())
    reached = erasures.reach(state.store, state.corpora, erasure, draft_of)
    for agent_id, item in reached.values():
        if draft := draft_of(agent_id):
            digest, text = item.digest, draft.text(item)
            if item.kind != "example" and text and erasure.kind != "agent":
                digest = keys.statement(item.scope, text.prompt)
            husk = Item(item.id, item.serial, item.created_at, digest, None, kind=item.kind, source=item.source)
            status: Status = "retired" if item.status in ("active", "retired") else "rejected"
            draft.record_item(ItemAdded(replace(husk, status=status, reason="erased")))
    for key, (agent_id, digest) in erasures.originals(state.store, erasure, reached).items():
        if draft := draft_of(agent_id):
            husk = Item(derived_id(key, "text"), 0, draft.now, digest, None, status="rejected", reason="erased")
            draft.record_item(ItemAdded(husk))
