"""Divides a trace into the runs of its agents, and makes a `task.completed` of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from vitto.formats.chat import step_message
from vitto.formats.traces.dialogue import dialogue
from vitto.schemas.content import Step
from vitto.schemas.spans import Span


class _Run(NamedTuple):
    agent: str | None = None
    span_id: str | None = None  # of the span that invokes it, if there is one
    scope: str | None = None


class _Place(NamedTuple):
    """What a span takes over from those above it."""

    run: _Run = _Run()
    fields: dict[str, str] = {}
    in_tool: bool = False


def tasks(trace: Iterable[Span]) -> list[dict[str, Any]]:
    """A task's id is its trace's. Where an agent runs several times in one trace, its span's id is added."""
    spans = {span.id: span for span in sorted(trace, key=lambda span: (span.start, -span.end, span.id))}
    places, told = _places(spans), dict[tuple[Any, ...], tuple[_Run, list[Span], list[Step]]]()
    for run, members in _runs(spans, places).items():
        if steps := dialogue(members):
            agent = run.agent or next(span for span in members if span.has_content).service
            # A run that takes up an earlier one's conversation holds all of it.
            told[agent, run.scope, steps[0].content] = run._replace(agent=agent), members, steps
    is_whole = any(span.parent_id is None for span in spans.values())
    counts = Counter((run.agent, run.scope) for run, _, _ in told.values())
    found = []
    for run, members, steps in told.values():
        fields = {name: value for span in members for name, value in places[span.id].fields.items()}
        task_id = fields.pop("taskId", members[0].trace_id)
        if counts[run.agent, run.scope] > 1 and "taskId" not in members[0].fields:
            task_id += f"-{members[0].id}"
        task = {
            "taskId": task_id,
            "agentId": run.agent,
            "scope": run.scope,
            "status": _status(members, steps, is_whole),
        }
        outcome = {name: fields.pop(name) for name in ("success", "score") if name in fields}
        messages = [step_message(step) for step in steps]
        found.append(task | fields | _times(members) | {"messages": messages, "outcome": outcome or None})
    return found


def _places(spans: dict[str, Span]) -> dict[str, _Place]:
    """Parents come before their children. A span that is its own ancestor has no place."""
    children = defaultdict[str | None, list[Span]](list)
    for span in spans.values():
        children[span.parent_id if span.parent_id in spans else None].append(span)
    places, waiting = {}, [(span, _Place()) for span in reversed(children[None])]
    while waiting:
        span, above = waiting.pop()
        run, in_tool = above.run._replace(scope=span.scope or above.run.scope), above.in_tool
        if span.agent and span.agent != run.agent:
            run, in_tool = run._replace(agent=span.agent, span_id=None), False
        if span.kind == "agent" and span.agent and run.span_id is None:
            run = run._replace(span_id=span.id)
        places[span.id] = place = _Place(run, above.fields | span.fields, in_tool or span.kind == "tool")
        waiting += [(child, place) for child in reversed(children[span.id])]
    return places


def _runs(spans: dict[str, Span], places: dict[str, _Place]) -> dict[_Run, list[Span]]:
    """Those with content. A span with no scope takes its trace's, and is left out if the trace has several."""
    scopes, runs = {span.scope for span in spans.values() if span.scope}, defaultdict[_Run, list[Span]](list)
    for span_id, (run, _, in_tool) in places.items():
        if not in_tool and (run.scope or len(scopes) < 2):
            runs[run._replace(scope=run.scope or min(scopes, default=None))].append(spans[span_id])
    named = [run for run, members in runs.items() if run.agent and any(span.has_content for span in members)]
    for run in [run for run in runs if named and not run.agent and not any(_calls(runs[run]))]:
        frames = runs.pop(run)  # such as the request that the agent ran in
        if len(named) == 1 and named[0].scope == run.scope:
            runs[named[0]][:0] = frames
    return runs


def _calls(members: list[Span]) -> Iterator[Span]:
    return (span for span in members if span.kind == "model" and span.has_content)


def _status(members: list[Span], steps: list[Step], is_whole: bool) -> str:
    is_answered = steps[-1].role == "assistant" and (is_whole or not steps[-1].calls)
    last = max(members, key=lambda span: span.end)  # the outermost, or else the last of several tries
    ends_badly = last.failed or any(span.failed for span in members if span.kind == "agent")
    return "failed" if ends_badly else "completed" if is_answered else "incomplete"


def _times(members: list[Span]) -> dict[str, Any]:
    start, end = min(span.start for span in members), max(span.end for span in members)
    if not 0 < start < end:
        return {}
    return {"time": datetime.fromtimestamp(end / 1e9, UTC).isoformat(), "cost": {"durationMs": (end - start) / 1e6}}
