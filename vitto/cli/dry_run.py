"""Prints what files hold, as JSON Lines, and needs no server."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vitto.cli import show
from vitto.cli.sending import Reader, Sender, Summary
from vitto.formats import chat, events, lessons
from vitto.formats.files.as_events import Event
from vitto.formats.files.examples import present
from vitto.formats.files.reading import Options


@dataclass
class Read(Summary):
    read: int = 0

    def lines(self) -> list[str]:
        return [f"{self.read:,} read, {len(self.rejected):,} rejected. Nothing was sent."]


class DryRun(Sender):
    summary: Read

    def __init__(self, reader: Reader, options: Options, view: Callable[[Any], dict[str, Any]]) -> None:
        super().__init__(reader, options, chunk_rows=1)
        self.summary, self._view = Read(), view

    def _encode(self, value: Any) -> bytes:
        return json.dumps(self._view(value), ensure_ascii=False).encode(errors="replace")

    def _send(self, chunk: dict[int, tuple[Any, bytes]]) -> dict[int, str]:
        sys.stdout.buffer.writelines(raw + b"\n" for _, raw in chunk.values())
        self.summary.read += len(chunk)
        return {}

    def _tell(self, line: str) -> None:
        sys.stdout.buffer.flush()
        show.errors.print(line, soft_wrap=True)


def event_view(event: Event) -> dict[str, Any]:
    """The event as it would be sent, without the fields that Vitto ignores."""
    parsed = events.parse(event.topic, event.encode())
    return {"topic": event.topic, "event": parsed.model_dump(mode="json", exclude_none=True)}


def item_view(scope: str | None, value: Any) -> dict[str, Any]:
    """The item as it would be stored."""
    item, text = lessons.read(value, scope)
    texts = {"prompt": text.prompt, "steps": list(map(chat.step_message, text.steps)), "output": text.output}
    said = texts if item.final_kind == "example" else {"content": text.prompt}
    return present(kind=item.final_kind, **said, topic=item.topic, scope=item.scope)
