"""Spans in OTLP's JSON."""

import json

TRACE = "0af7651916cd43dd8448eb211c80319c"
_BEGAN = 1_893_456_000 * 10**9


def span(name, parent=None, attributes=None, *, at=(0, 9), trace=TRACE, events=(), failed=False):
    """`name` is its id too. An attribute that is a list or a dict is written as JSON text."""
    return {
        "traceId": trace,
        "spanId": name,
        "parentSpanId": parent,
        "startTimeUnixNano": str(_BEGAN + at[0] * 10**9),
        "endTimeUnixNano": str(_BEGAN + at[1] * 10**9),
        "attributes": _pairs(attributes or {}),
        "events": [{"name": event, "attributes": _pairs(its)} for event, its in events],
        "status": {"code": 2 if failed else 0},
    }


def export(*spans, service="coder"):
    resource = {"attributes": _pairs({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(prompt, output, before=()):
    """A model call's attributes in the current conventions."""
    asked, answered = [*before, said("user", prompt)], [said("assistant", output)]
    return {"gen_ai.operation.name": "chat", "gen_ai.input.messages": asked, "gen_ai.output.messages": answered}


def _pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value):
    kind = {bool: "boolValue", int: "intValue", str: "stringValue"}.get(type(value))
    return {kind: value} if kind else {"stringValue": json.dumps(value)}
