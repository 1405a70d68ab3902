"""What a file holds, as events to publish."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from hashlib import blake2b
from typing import Any, NamedTuple

from vitto.errors import InvalidError
from vitto.formats import events
from vitto.formats.files import examples, records
from vitto.formats.files.examples import CONVERSATIONS, Columns, present
from vitto.formats.files.fields import Fields, fold, listed
from vitto.formats.files.rows import Document, LeftOut, Piece, Refused, Row, attempt
from vitto.formats.lessons import one_scope
from vitto.formats.traces.exports import Traces
from vitto.schemas.events import DECISION_CREATED, OUTCOME_REPORTED, SKILL_EXTRACTED, TASK_COMPLETED

_IDS = {TASK_COMPLETED: "taskId", DECISION_CREATED: "decisionId", SKILL_EXTRACTED: "skillId"}
_HEADERS = [{"question", "chosen"}, {"name", "content"}, {"success", "taskid"}, {"success", "decisionid"}]
_HEADERS += [{name} for name in CONVERSATIONS]


class Event(NamedTuple):
    topic: str
    fields: dict[str, Any]

    def encode(self) -> bytes:
        return events.within_limit(json.dumps(self.fields, ensure_ascii=False).encode(errors="replace"))


class EventReader:
    """`agent` and `scope` are for the events that name none. With no `topic`, each event's fields tell it."""

    def __init__(
        self, topic: str | None, agent: str | None = None, scope: str | None = None, columns: Columns | None = None
    ) -> None:
        if topic:
            events.event_type(topic)
        self._topic, self._agent, self._scope, self._columns = topic, agent, scope, columns or Columns()
        self._traces = Traces(agent)

    def fits(self, names: list[str]) -> bool:
        folded = set(map(fold, names))
        return all(self._columns.candidates(folded)) or any(needed <= folded for needed in _HEADERS)

    def missing(self, names: list[str]) -> str:
        if any(self._columns) or any(self._columns.candidates(list(map(fold, names)))):
            return self._columns.missing(names)
        return (
            f"the columns {listed(names)} are those of no event. A task has prompt and output, or what --prompt-column "
            "and --output-column name; a decision has question and chosen; an outcome has taskId and success"
        )

    def read(self, pieces: Iterable[Piece]) -> Iterator[Row | Refused | LeftOut]:
        """Takes the pieces of one file. Each row's value is an `Event`."""
        for piece in pieces:
            if isinstance(piece, Document):
                yield attempt(piece.where, partial(self._of_record, piece.text))
            elif isinstance(piece, Row):
                if not isinstance(taken := attempt(piece.where, partial(self._traces.take, piece.value)), Row):
                    yield taken
                elif not taken.value:
                    yield attempt(piece.where, partial(self.event, piece.value, piece.in_table))
            else:
                yield piece

    def finish(self) -> Iterator[Row | Refused | LeftOut]:
        """The tasks of the traces, whose spans may lie in several files."""
        for trace_id, tasks in self._traces.tasks():
            where = f"trace {trace_id}"
            yield from (attempt(where, partial(self._of_run, task)) for task in tasks)
            yield from [LeftOut(where, "traced without a prompt (is content capture on?)")] * (not tasks)

    def event(self, value: Any, in_table: bool = False) -> Event:
        """JSON that is an event already stays as it is, and so means what it would on Kafka."""
        value = events.unwrap(value)
        topic = events.topic_of(value)
        if in_table or any(self._columns) or not _is_event(value, self._topic or topic):
            return self._built(Fields(value))
        return Event(self._topic or topic, value | self._owner(Fields(value), keep=True))

    def _of_run(self, task: dict[str, Any]) -> Event:
        return Event(TASK_COMPLETED, present(**task | {"scope": one_scope(task["scope"], self._scope)}))

    def _of_record(self, text: str) -> Event:
        return self._built(Fields(records.fields_of(text)))

    def _built(self, row: Fields) -> Event:
        topic = self._topic or self._topic_of(row)
        time = row.time(row.first("time", "timestamp", "date"))
        fields = _FIELDS[topic](row, self._columns) | self._owner(row) | present(time=time)
        if topic != SKILL_EXTRACTED and "agentId" not in fields:
            raise InvalidError("it names no agent. Pass --agent")
        if topic in _IDS and _IDS[topic] not in fields:
            # A record's reasons and options may be reworded, and it is still the same decision.
            content = {
                k: v for k, v in fields.items() if topic != DECISION_CREATED or k not in ("reasoning", "options")
            }
            fields[_IDS[topic]] = blake2b(json.dumps(content, sort_keys=True).encode(), digest_size=10).hexdigest()
        return Event(topic, fields)

    def _topic_of(self, row: Fields) -> str:
        if "chosen" in row and ("question" in row.names or "decisionid" in row):
            return DECISION_CREATED
        if any(name in row for name in (*CONVERSATIONS, *self._columns.candidates(row.names)[0])):
            return TASK_COMPLETED
        if "name" in row and "content" in row:
            return SKILL_EXTRACTED
        return events.topic_of({name: True for name in row.own_names if fold(name) in row})

    def _owner(self, row: Fields, keep: bool = False) -> dict[str, Any]:
        """With `keep`, the agent only if the row lacks one."""
        agent = row.label("agentid" if keep else row.first("agentid", "agent"))
        own = row.label(row.first("scope", "tenant"))
        scope = one_scope(own, self._scope)
        if keep:
            return present(agentId=None if agent else self._agent, scope=scope)
        return present(agentId=agent or self._agent, scope=scope)


def _is_event(value: dict[str, Any], topic: str) -> bool:
    names = {name.replace("_id", "Id") for name in value}
    has_texts = topic != TASK_COMPLETED or bool(names & {"prompt", "messages"})
    return has_texts and _IDS.get(topic, "success") in names and (topic == SKILL_EXTRACTED or "agentId" in names)


def _task(row: Fields, columns: Columns) -> dict[str, Any]:
    task_id, trial = row.label("taskid"), row.label("trial")
    outcome = present(success=examples.success(row, columns), score=row.number(row.first("outcomescore", "score")))
    return examples.texts(row, columns) | present(
        taskId=f"{task_id}-{trial}" if task_id and trial else task_id,
        outcome=outcome,
        cost=present(durationMs=row.number(row.first("costdurationms", "durationms"))),
        **{name: row.label(name) for name in ("status", "type", "topic", "subject")},
    )


def _decision(row: Fields, _: Columns) -> dict[str, Any]:
    return present(
        decisionId=row.label("decisionid"),
        **{name: row.text(name) for name in ("question", "chosen", "reasoning")},
        options=row.array("options", ";|\n"),
        confidence=row.number("confidence"),
        tags=row.array("tags", ",;|\n"),
        subject=row.label("subject"),
    )


def _skill(row: Fields, _: Columns) -> dict[str, Any]:
    texts = {name: row.text(name) for name in ("name", "description", "content")}
    return present(skillId=row.label("skillid"), **texts, tags=row.array("tags", ",;|\n"))


def _outcome(row: Fields, _: Columns) -> dict[str, Any]:
    return present(
        taskId=row.label("taskid"),
        decisionId=row.label("decisionid"),
        success=row.truth("success"),
        score=row.number("score"),
        correction=row.text("correction"),
    )


_FIELDS = {TASK_COMPLETED: _task, DECISION_CREATED: _decision, SKILL_EXTRACTED: _skill, OUTCOME_REPORTED: _outcome}
