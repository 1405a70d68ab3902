"""The topics' JSON Schemas and their AsyncAPI document, generated from the models that read and write them."""

from typing import Any

import msgspec

from vitto.schemas import events
from vitto.schemas.inbox import DeadLetter

Json = dict[str, Any]

EXAMPLES: dict[str, Json] = {
    events.TASK_COMPLETED: {
        "taskId": "42",
        "agentId": "sql",
        "prompt": "Count the open tickets.",
        "output": "SELECT count(*) FROM tickets WHERE open;",
        "outcome": {"success": True},
    },
    events.DECISION_CREATED: {
        "decisionId": "7",
        "agentId": "sql",
        "question": "How should long lists be paged?",
        "chosen": "By key, not by offset.",
        "confidence": 0.95,
    },
    events.SKILL_EXTRACTED: {
        "skillId": "explain-first",
        "name": "Check the plan",
        "content": "Run EXPLAIN before you add an index.",
        "tags": ["postgres"],
    },
    events.OUTCOME_REPORTED: {"agentId": "sql", "taskId": "42", "success": True, "score": 9},
    events.TASK_REQUESTED: events.TaskRequested(
        task_id="vitto-eval-1", agent_id="sql", prompt="Count the orders.", max_iterations=5, max_tokens=25_000
    ).model_dump(),
    events.LETTERS: msgspec.to_builtins(
        DeadLetter(events.TASK_COMPLETED, 2, 17, None, "agentId: Field required", "{}")
    ),
}

_ONE_OF = {
    events.TASK_COMPLETED: [["prompt", "output"], ["messages"], ["prompt", "status"]],
    events.OUTCOME_REPORTED: [["taskId"], ["decisionId"]],
}
"""What the models check in code."""

_DIALECT = "http://json-schema.org/draft-07/schema#"  # the one that every AsyncAPI tool reads


def documents(version: str) -> dict[str, Json]:
    """By file name."""
    schemas = {f"{topic}.json": {"$schema": _DIALECT} | json_schema(topic) for topic in EXAMPLES}
    return schemas | {"asyncapi.json": _asyncapi(version)}


def json_schema(topic: str) -> Json:
    """Of the plain form. Vitto also reads snake_case, numbers as ids, and CloudEvents."""
    model = {**events.EVENT_TYPES, events.TASK_REQUESTED: events.TaskRequested}.get(topic)
    schema = model.model_json_schema() if model else msgspec.json.schema(DeadLetter)
    either = {"anyOf": [{"required": names} for names in _ONE_OF[topic]]} if topic in _ONE_OF else {}
    whole: Json = _inlined(schema, schema.pop("$defs", {}))
    return whole | either | {"examples": [EXAMPLES[topic]]}


def _inlined(part: Any, definitions: Json) -> Any:
    """A schema with no reference means the same in a file of its own, in AsyncAPI and in OpenAPI."""
    if isinstance(part, list):
        return [_inlined(each, definitions) for each in part]
    if not isinstance(part, dict):
        return part
    named = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else {}
    return {key: _inlined(value, definitions) for key, value in (named | part).items() if key != "$ref"}


def _asyncapi(version: str) -> Json:
    channels, operations = {}, {}
    for topic, example in EXAMPLES.items():
        schema, action = json_schema(topic), "receive" if topic in events.EVENT_TYPES else "send"
        name = schema["title"]
        message = {"summary": schema["description"], "payload": schema, "examples": [{"payload": example}]}
        channels[name] = {"address": topic, "messages": {name: message}}
        operations[action + name] = {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
    about = "Producers may use any key, partitioner, codec or transaction. VITTO_TOPIC_PREFIX goes before each address."
    return {
        "asyncapi": "3.1.0",
        "info": {"title": "Vitto", "version": version, "description": about},
        "defaultContentType": "application/json",
        "servers": {"builtIn": {"host": "127.0.0.1:19092", "protocol": "kafka"}},
        "channels": channels,
        "operations": operations,
    }
