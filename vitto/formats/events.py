"""Reads a record of an input topic. This is the only code that trusts nothing."""

import binascii
import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from vitto.curation.excerpts import excerpt
from vitto.errors import InvalidError, NotFoundError, TooLargeError
from vitto.formats import chat, json_text
from vitto.formats.secrets import scrub
from vitto.schemas.events import (
    COMPLETED,
    DECISION_CREATED,
    EVENT_TYPES,
    MAX_EVENT_BYTES,
    OUTCOME_REPORTED,
    SKILL_EXTRACTED,
    TASK_COMPLETED,
    DecisionCreated,
    Event,
    OutcomeReported,
    SkillExtracted,
    TaskCompleted,
)
from vitto.schemas.inbox import NO_AGENT, Arrival, DeadLetter, Decision, Report, Skill, Task, Unreadable
from vitto.schemas.items import Outcome
from vitto.schemas.keys import Keyring
from vitto.schemas.records import MAX_RECORD_BYTES, encode
from vitto.schemas.wire import explain

DEAD_LETTER_LENGTH = 8000

_BASE64_DATA = re.compile(r'"data_base64"\s*:\s*"([^"]*)"?')
_WIDE_ASCII = re.compile(rb"(?:[^\0]\0{1,3}){4,}")
_NAMING = re.compile(r'"(agent_?[iI]d|task_?[iI]d|scope|subject)"\s*:\s*("(?:[^"\\]|\\.){0,512}+"|\d{1,512})')
_PROSE = {
    "prompt",
    "output",
    "topic",
    "type",
    "question",
    "chosen",
    "reasoning",
    "name",
    "content",
    "description",
    "correction",
}


def parse(topic: str, raw: bytes | None) -> Event:
    """Validates plain JSON or a structured CloudEvent. In binary mode the value is plain JSON already."""
    model = event_type(topic)
    if not raw:
        raise InvalidError("the record has no value")
    try:
        return model.model_validate_json(within_limit(raw))
    except ValidationError:
        value = unwrap(json_text.load(raw))
    if not isinstance(value, dict):
        raise InvalidError("an event must be a JSON object")
    if isinstance(time := value.get("time"), str) and "T" in time:
        with suppress(ValueError):
            value["time"] = datetime.fromisoformat(time)  # pydantic lacks ISO 8601's basic format
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InvalidError(explain(error)) from None


def event_type(topic: str) -> type[Event]:
    if topic not in EVENT_TYPES:
        raise NotFoundError(f"There is no topic {topic!r}. The topics are {', '.join(EVENT_TYPES)}.")
    return EVENT_TYPES[topic]


def agent_of(event: Event) -> str:
    """The agent in whose partition an event is decided."""
    return NO_AGENT if isinstance(event, SkillExtracted) else event.agent_id


def topic_of(value: Any) -> str:
    """The topic that an event belongs on, going by its fields."""
    event = unwrap(value)
    if not isinstance(event, dict):
        raise InvalidError("an event must be a JSON object")
    fields = {name.replace("_", "").lower() for name in event}
    if "skillid" in fields:
        return SKILL_EXTRACTED
    if "success" in fields and not fields & {"prompt", "messages", "question"}:
        return OUTCOME_REPORTED
    return DECISION_CREATED if "decisionid" in fields and not fields & {"prompt", "messages"} else TASK_COMPLETED


def unwrap(value: Any) -> Any:
    """The data of a structured CloudEvent, or else `value` itself."""
    if not (isinstance(value, dict) and "specversion" in value):
        return value
    data = value.get("data")
    if isinstance(data, str):
        return json_text.load(data.encode())
    if isinstance(value.get("data_base64"), str):
        try:
            return json_text.load(b64decode(value["data_base64"].encode()))
        except binascii.Error:
            raise InvalidError("the CloudEvent's data_base64 is not base64") from None
    if data is None:
        raise InvalidError("the CloudEvent has no data")
    return data


def scrubbed(event: Event, keys: Keyring) -> bytes:
    """The event as Vitto itself may publish it. Reading this gives what reading the original would."""
    changes: dict[str, Any] = {name: scrub(value) for name, value in event if name in _PROSE and value}
    if isinstance(event, TaskCompleted | DecisionCreated):
        changes["subject"] = keys.subject(event.subject)
    if isinstance(event, DecisionCreated | SkillExtracted) and event.tags:
        changes["tags"] = list(_texts(event.tags))
    if isinstance(event, DecisionCreated) and event.options:
        changes["options"] = list(_texts(event.options))
    if isinstance(event, TaskCompleted) and event.messages:
        changes["messages"] = [chat.clean_message(message) for message in event.messages]
    return within_limit(event.model_copy(update=changes).model_dump_json(exclude_none=True).encode())


def read(
    keys: Keyring,
    topic: str,
    partition: int,
    offset: int,
    time: int,
    raw: bytes | None,
    admit: Callable[[Event], None] | None = None,
) -> Arrival:
    """A clean event, or the dead letter that says why there is none. `time` is the record's. `admit` may refuse it."""
    try:
        event = parse(topic, raw)
        if admit is not None:
            admit(event)
        if event.time is not None:
            time = _milliseconds(event.time)
        arrival: Arrival
        if isinstance(event, TaskCompleted):
            arrival = _task(keys, event, partition, offset, time)
        elif isinstance(event, OutcomeReported):
            arrival = _report(keys, event, partition, offset, time)
        elif isinstance(event, DecisionCreated):
            arrival = _decision(keys, event, partition, offset, time)
        else:
            arrival = _skill(keys, event, partition, offset, time)
        # Escaping and placeholders make a text longer, though never ten times as long.
        if len(raw or b"") * 10 > MAX_RECORD_BYTES and len(encode(arrival)) > MAX_RECORD_BYTES - 10_000:
            raise TooLargeError("the event is too large to store once it is scrubbed and escaped")
    except InvalidError as error:
        text = _legible((raw or b"")[:MAX_EVENT_BYTES])
        named = {name.lower().replace("_", ""): _string(value) for name, value in reversed(_NAMING.findall(text))}
        record = shortened(scrub(_NAMING.sub(_without_subject, text)))
        letter = DeadLetter(topic, partition, offset, None, scrub(str(error)), record)
        author, task_id, subject = named.get("agentid"), named.get("taskid"), keys.subject(named.get("subject"))
        about = author and task_id and keys.task(named.get("scope") or None, author, task_id)
        return Unreadable(keys.digest(letter), NO_AGENT, partition, offset, time, letter, about, subject, author)
    return arrival


def shortened(record: str) -> str:
    return excerpt(record, DEAD_LETTER_LENGTH)


def within_limit(raw: bytes, what: str = "event") -> bytes:
    if len(raw) > MAX_EVENT_BYTES:
        raise TooLargeError(f"the {what} is too large: {len(raw):,} bytes, and the limit is 512 KB")
    return raw


def _legible(raw: bytes) -> str:
    """A refused record as text, without the base64 or the zero bytes of UTF-16 that would hide a secret."""
    text = _WIDE_ASCII.sub(lambda run: run[0].replace(b"\0", b""), raw).decode(errors="replace")
    return _BASE64_DATA.sub(_decoded_data, text)


def _string(literal: str) -> str:
    with suppress(InvalidError):
        return str(json_text.load(literal.encode()))
    return ""


def _without_subject(field: re.Match[str]) -> str:
    return '"subject": "[SUBJECT]"' if field[1] == "subject" else field[0]


def _decoded_data(match: re.Match[str]) -> str:
    digits = re.sub(r"\\[nr]|[^A-Za-z0-9+/]", "", match[1])
    data = b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
    return f'"data": {data.decode(errors="replace")}'


def _task(keys: Keyring, event: TaskCompleted, partition: int, offset: int, time: int) -> Task:
    scope, status, own = event.scope or None, event.final_status, event.outcome
    key = keys.task(scope, event.agent_id, event.task_id)
    text = chat.task_text(event.prompt, event.output, event.messages)
    known = own is not None and (own.success is not None or own.score is not None)
    return Task(
        identity=key if status == COMPLETED else keys.digest(key, status),
        agent_id=event.agent_id,
        partition=partition,
        offset=offset,
        time=time,
        key=key,
        task_id=event.task_id,
        text=text,
        digest=keys.text(scope, text),
        status=status,
        type=event.type and scrub(event.type),
        duration_ms=None if event.cost is None else event.cost.duration_ms,
        topic=scrub(event.topic) if event.topic else None,
        scope=scope,
        subject=keys.subject(event.subject),
        outcome=Outcome(time, own.success, own.score) if own and known else None,
    )


def _report(keys: Keyring, event: OutcomeReported, partition: int, offset: int, time: int) -> Report:
    scope, stated_time = event.scope or None, event.time and time
    about = event.task_id, event.decision_id
    correction = scrub(event.correction or "")
    content = event.success, event.score, correction
    return Report(
        identity=keys.digest(OUTCOME_REPORTED, scope, event.agent_id, about, content, stated_time),
        agent_id=event.agent_id,
        partition=partition,
        offset=offset,
        time=time,
        outcome=Outcome(time, event.success, event.score),
        task_key=event.task_id and keys.task(scope, event.agent_id, event.task_id),
        decision_key=event.decision_id and keys.decision(scope, event.agent_id, event.decision_id),
        scope=scope,
        correction=correction if correction.strip() else None,
    )


def _decision(keys: Keyring, event: DecisionCreated, partition: int, offset: int, time: int) -> Decision:
    scope = event.scope or None
    return Decision(
        identity=keys.decision(scope, event.agent_id, event.decision_id),
        agent_id=event.agent_id,
        partition=partition,
        offset=offset,
        time=time,
        decision_id=event.decision_id,
        question=scrub(event.question),
        chosen=scrub(event.chosen),
        reasoning=event.reasoning and scrub(event.reasoning),
        options=_texts(event.options),
        confidence=event.confidence,
        tags=_texts(event.tags),
        scope=scope,
        subject=keys.subject(event.subject),
    )


def _skill(keys: Keyring, event: SkillExtracted, partition: int, offset: int, time: int) -> Skill:
    scope, author, stated_time = event.scope or None, event.agent_id or None, event.time and time
    name, content, tags = scrub(event.name), scrub(event.content), _texts(event.tags)
    description = scrub(event.description) if event.description else None
    version = name, content, description, tags, stated_time
    return Skill(
        identity=keys.digest(SKILL_EXTRACTED, scope, author, event.skill_id, version),
        agent_id=NO_AGENT,
        partition=partition,
        offset=offset,
        time=time,
        series=keys.digest(SKILL_EXTRACTED, scope, event.skill_id),
        author=author,
        skill_id=event.skill_id,
        name=name,
        content=content,
        description=description,
        tags=tags,
        scope=scope,
    )


def _texts(values: list[Any] | None) -> tuple[str, ...]:
    return tuple(scrub(chat.as_text(value)) for value in values or ())


def _milliseconds(time: datetime) -> int:
    return round((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1000)
