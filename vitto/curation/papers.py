"""Documents and announcements: JSON that is kept for people to read, and that no rule looks at."""

from vitto.curation.draft import Draft
from vitto.schemas.commands import Announce, File
from vitto.schemas.content import Note
from vitto.schemas.facts import Announced, DocumentFiled


def file(draft: Draft, command: File, copy: str | None = None) -> None:
    content = draft.store(f"{command.id}/document", Note(command.document))
    draft.record(
        DocumentFiled(command.id, command.collection, content, command.label, command.scope, command.names, copy)
    )


def announce(draft: Draft, command: Announce, agent_key: str) -> None:
    content = draft.store(f"{agent_key}/announcement-{len(draft.facts)}", Note(command.document))
    draft.record(Announced(command.name, content))
