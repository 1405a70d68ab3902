"""Sends files of events to a running Vitto, and tells what became of them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from vitto.cli.remote import Remote
from vitto.cli.sending import Sender, Summary, counted, json_array
from vitto.errors import UnavailableError, VittoError
from vitto.formats.files.as_events import Event, EventReader
from vitto.formats.files.reading import Options
from vitto.schemas.events import TASK_COMPLETED

_CHUNK_EVENTS = 2000
_NO_TEXTS = {"prompt": "", "output": "", "messages": None}  # a task's identity doesn't depend on them
_STATES = {"active": "served", "review": "in review", "candidate": "waiting"}


@dataclass
class Published(Summary):
    """The last three are known only after waiting, and to the admin."""

    accepted: int = 0
    new: int | None = None
    repeated: int | None = None
    fates: Counter[str] = field(default_factory=Counter)

    def lines(self) -> list[str]:
        split = "" if self.new is None else f" ({self.new:,} new, {self.repeated:,} repeated)"
        total = f"{self.accepted:,} accepted{split}, {len(self.rejected):,} rejected."
        return [total, *[f"Tasks: {counted(self.fates)}."] * bool(self.fates)]


class Publisher(Sender):
    summary: Published

    def __init__(
        self,
        remote: Remote,
        topic: str | None,
        wait: bool,
        reader: EventReader | None = None,
        options: Options | None = None,
    ) -> None:
        """A `reader` has a topic of its own."""
        super().__init__(reader or EventReader(topic), options or Options(), _CHUNK_EVENTS)
        self.summary = Published()
        self._remote, self._wait, self._may_ask = remote, wait, wait

    def _encode(self, value: Event) -> bytes:
        return value.encode()

    def _send(self, chunk: dict[int, tuple[Event, bytes]]) -> dict[int, str]:
        by_topic, errors = defaultdict[str, list[int]](list), dict[int, str]()
        for number, (event, _) in chunk.items():
            by_topic[event.topic].append(number)
        for topic, numbers in by_topic.items():
            before = self._standings(topic, [chunk[number][0] for number in numbers])
            body = json_array(chunk[number][1] for number in numbers)
            reply = self._remote.call("POST", f"/vitto-api/events/{topic}", params={"wait": self._wait}, content=body)
            errors |= {numbers[rejection["index"]]: rejection["error"] for rejection in reply["rejected"]}
            self.summary.accepted += reply["accepted"]
            taken = (standing for number, standing in zip(numbers, before, strict=False) if number not in errors)
            new = {standing["identity"] for standing in taken if standing and not standing["received"]}
            if self._may_ask:
                self.summary.new = (self.summary.new or 0) + len(new)
                self.summary.repeated = self.summary.accepted - self.summary.new
        tasks = [chunk[number][0] for number in by_topic.get(TASK_COMPLETED, ()) if number not in errors]
        after = filter(None, self._standings(TASK_COMPLETED, tasks))
        self.summary.fates.update({each["identity"]: _in_words(each["fate"]) for each in after}.values())
        return errors

    def _standings(self, topic: str, asked: list[Event]) -> list[Any]:
        if not (asked and self._may_ask):
            return []
        body = json.dumps([event.fields | _NO_TEXTS for event in asked])
        try:
            return list(self._remote.call("POST", f"/vitto-api/events/{topic}/standings", content=body)["events"])
        except UnavailableError:
            raise
        except VittoError:  # an agent's token may publish, but not look
            self._may_ask, self.summary.new, self.summary.repeated = False, None, None
            return []


def _in_words(fate: Any) -> str:
    if fate is None:
        return "on their way"
    state = _STATES.get(fate["status"], fate["status"])
    return f"{state} ({fate['reason']})" if fate["reason"] else str(state)
