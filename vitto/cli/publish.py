"""Sends files of events to a running Vitto, in chunks, so that a file of any size fits in memory."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vitto.cli.remote import Remote
from vitto.errors import InvalidError
from vitto.formats import events, json_text

_CHUNK_EVENTS = 2000
_CHUNK_BYTES = 4 << 20


@dataclass
class Summary:
    accepted: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)


class Publisher:
    def __init__(self, remote: Remote, topic: str | None, wait: bool) -> None:
        self.summary = Summary()
        self._remote, self._topic, self._wait = remote, topic, wait
        self._places: list[str] = []  # of all that was read since the last flush; the two below index it
        self._chunks = defaultdict[str, list[tuple[int, bytes]]](list)
        self._errors: dict[int, str] = {}
        self._size = 0

    def add(self, path: Path) -> None:
        for where, raw in _read(path):
            number = len(self._places)
            self._places.append(where)
            try:
                event = json_text.load(events.within_limit(raw))
                topic = self._topic or events.topic_of(event)
            except InvalidError as error:
                self._errors[number] = str(error)
                continue
            self._chunks[topic].append((number, json.dumps(event, ensure_ascii=False).encode()))
            self._size += len(raw)
            if self._size > _CHUNK_BYTES or len(self._chunks[topic]) == _CHUNK_EVENTS:
                self.flush()

    def flush(self) -> None:
        for topic, chunk in self._chunks.items():
            body = b"[" + b",".join(raw for _, raw in chunk) + b"]"
            reply: Any = self._remote.call(
                "POST", f"/vitto-api/events/{topic}", params={"wait": self._wait}, content=body
            )
            self.summary.accepted += reply["accepted"]
            self._errors |= {chunk[rejection["index"]][0]: rejection["error"] for rejection in reply["rejected"]}
        self.summary.rejected += [{"where": self._places[n], "error": self._errors[n]} for n in sorted(self._errors)]
        self._places, self._errors, self._size = [], {}, 0
        self._chunks.clear()


def _read(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each event with its place in the file. JSON Lines are streamed; an array is read whole."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            yield from ((f"{path}, {place}", raw) for place, raw in json_text.located(file))
    except OSError as error:
        raise InvalidError(f"{path} can't be read: {error.strerror}") from None
