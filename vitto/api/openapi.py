"""What the OpenAPI document can't tell from the routes: examples, and the problems that any of them may answer."""

from typing import Any

from fastapi import FastAPI

from vitto.api.problems import Problem

_ASKED = {"agentId": "sql", "prompt": "How many tickets are closed?"}
_ITEM = "9c1f0e7a5b3d4c2e8f6a1b0d7e5c3a94"

EXAMPLES: dict[str, Any] = {
    "/vitto-api/training/context": _ASKED | {"taskId": "43"},
    "/vitto-api/training/teach": {"agentId": "sql", "instruction": "Show amounts in euros, with two decimals."},
    "/vitto-api/training/import": {"agentId": "sql", "items": [{"content": "Dates are in UTC."}]},
    "/vitto-api/training/evaluate": _ASKED | {"expectedBehavior": "One SELECT that counts."},
    "/vitto-api/training/grade": {"prompt": "Count the orders.", "output": "SELECT count(*) FROM orders;"},
    "/vitto-api/training/patterns/extract": {"agentId": "sql", "taskCount": 50},
    "/vitto-api/training/review/{itemId}": {"decision": "approve", "output": "SELECT count(*) FROM orders;"},
    "/vitto-api/training/review": {"ids": [_ITEM], "decision": "reject"},
    "/ai-api/platform/training/validate-batch": {"ids": [_ITEM], "validated": True},
    "/vitto-api/training/agents/{agentId}": {"specializations": ["postgres"], "policy": {"perHour": 20}},
    "/vitto-api/training/replay": {"agentIds": ["sql"], "policy": {"acceptScore": 8}},
    "/vitto-api/training/erase": {"subject": "customer-17"},
    "/vitto-api/dead-letters/dismiss": {"ids": [_ITEM]},
    "/ai-api/platform/training/preview": _ASKED,
    "/vitto-api/verify": {"repair": False},
    "/vitto-api/dead-letters/resend": {"plugin": "self-learning"},
}
"""Of each path's request."""


def describe(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return app.openapi_schema or _completed(generate())

    app.openapi = openapi  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    content = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "What was wrong, and what to do.", "content": content}
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                body |= {"example": EXAMPLES[path]} if path in EXAMPLES else {}
                schemas |= _hoisted(body["schema"])
    return document


def _hoisted(schema: dict[str, Any]) -> dict[str, Any]:
    """A tool's schema refers to definitions of its own, which OpenAPI looks for among the components."""
    definitions: dict[str, Any] = schema.pop("$defs", {})
    waiting: list[Any] = [schema, definitions]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            if isinstance(part.get("$ref"), str):
                part["$ref"] = part["$ref"].replace("#/$defs/", "#/components/schemas/Tool")
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part
    return {f"Tool{name}": definition for name, definition in definitions.items()}
