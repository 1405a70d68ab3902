"""A task as an exporter would send it: an agent's run with two model calls and a tool's result between them."""

import json


def exports(random, task):
    """The bodies of its requests, each to be sent once the one before is acknowledged."""
    asked = _message("user", type="text", content=task["prompt"])
    calling = _message("assistant", type="tool_call", id="call-1", name="search", arguments={"for": "it"})
    found = _message("tool", type="tool_call_response", id="call-1", response="Found.")
    answer = _message("assistant", type="text", content=task["output"])
    about = {"gen_ai.agent.name": task["agentId"], "vitto.scope": task["scope"], "vitto.topic": task["topic"]}
    about |= {f"vitto.outcome.{name}": json.dumps(value) for name, value in (task["outcome"] or {}).items()}
    root = _span(task, 1, {"gen_ai.operation.name": "invoke_agent"} | about)
    first, second = _call(task, 2, asked, calling), _call(task, 3, found, answer)
    requests = random.choice([[[first, second, root]], [[first], [second], [root]], [[root], [first, second]]])
    requests += random.choice([[], [], [random.choice(requests)]])
    return [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]} for spans in requests]


def _message(role, **part):
    return json.dumps([{"role": role, "parts": [part]}])


def _call(task, number, given, returned):
    messages = {"gen_ai.input.messages": given, "gen_ai.output.messages": returned}
    return _span(task, number, {"gen_ai.operation.name": "chat"} | messages) | {"parentSpanId": f"{1:016x}"}


def _span(task, number, attributes):
    start = task["time"] * 10**6 + number * 10**5
    return {
        "traceId": task["taskId"],
        "spanId": f"{number:016x}",
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + (10**6 if number == 1 else 10**4)),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items() if value],
    }
