"""Sends examples and documents that people vouch for to a running Vitto."""

import json
from dataclasses import dataclass
from typing import Any

from vitto.cli.remote import PATIENT, Remote
from vitto.cli.sending import Sender, Summary
from vitto.errors import TooLargeError
from vitto.formats.files.as_items import ItemReader
from vitto.formats.files.reading import Options

_CHUNK_ITEMS = 250
_LARGEST_ROW = 16 << 20  # with the rest of its chunk, it must fit in one request


@dataclass
class Imported(Summary):
    added: int = 0
    present: int = 0

    def lines(self) -> list[str]:
        return [f"{self.added:,} added, {self.present:,} already there, {len(self.rejected):,} rejected."]


class Importer(Sender):
    summary: Imported

    def __init__(self, remote: Remote, agent: str, scope: str | None, reader: ItemReader, options: Options) -> None:
        super().__init__(reader, options, _CHUNK_ITEMS)
        self.summary = Imported()
        self._remote, self._to = remote, {"agentId": agent, "scope": scope}

    def _encode(self, value: Any) -> bytes:
        if len(raw := json.dumps(value).encode()) > _LARGEST_ROW:
            raise TooLargeError(f"the row is too large: {len(raw):,} bytes, and the limit is {_LARGEST_ROW >> 20} MB")
        return raw

    def _send(self, chunk: dict[int, tuple[Any, bytes]]) -> dict[int, str]:
        body = json.dumps(self._to | {"items": [item for item, _ in chunk.values()]})
        reply = self._remote.call("POST", "/vitto-api/training/import", content=body, timeout=PATIENT)
        errors = {}
        for number, result in zip(chunk, reply["results"], strict=True):
            match result["status"]:
                case "added":
                    self.summary.added += 1
                case "present":
                    self.summary.present += 1
                case "ended":
                    self.summary.left_out[result["detail"]] += 1
                case _:
                    errors[number] = result["detail"]
        return errors
