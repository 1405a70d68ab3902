"""Makes a `task.completed` of each run in a trace."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from vitto.formats.chat import step_message
from vitto.formats.traces.dialogue import dialogue
from vitto.formats.traces.runs import Run, divide
from vitto.schemas.content import Step
from vitto.schemas.spans import Span


class _Told(NamedTuple):
    name: tuple[str, str | None, str]  # the agent, the scope and the task's id
    run: Run
    steps: list[Step]


def tasks_of(trace: Sequence[Span]) -> list[dict[str, Any]]:
    """A task's id is its trace's. Where an agent runs several times in one trace, its span's id is added."""
    told, latest = list[_Told](), dict[object, int]()
    for run in divide(trace):
        if steps := dialogue(run.spans):
            agent = run.owner.agent or next(span for span in run.spans if span.has_content).service
            new = _Told((agent, run.owner.scope, run.owner.task_id or trace[0].trace_id), run, steps)
            at = latest.get(opening := (new.name, steps[0].content))
            if at is not None and _goes_on_from(steps, told[at].steps):
                told[at] = new
            else:
                latest[opening] = len(told)
                told.append(new)
    is_whole, counts = any(span.parent_id is None for span in trace), Counter(each.name for each in told)
    return [_task(each, counts[each.name] > 1, is_whole) for each in told]


def _goes_on_from(later: list[Step], earlier: list[Step]) -> bool:
    """As after a handoff. The later run then holds all of the conversation."""
    return [(step.role, step.content) for step in later[: len(earlier)]] == [(s.role, s.content) for s in earlier]


def _task(told: _Told, is_one_of_several: bool, is_whole: bool) -> dict[str, Any]:
    (agent, scope, task_id), run, steps = told
    fields = dict(run.fields)
    outcome = {name: fields.pop(name) for name in ("success", "score") if name in fields}
    return {
        **fields,
        "taskId": f"{task_id}-{run.owner.invoked_by or run.spans[0].id}" if is_one_of_several else task_id,
        "agentId": agent,
        "scope": scope,
        "status": _status(run.spans, steps[-1], is_whole),
        "outcome": outcome or None,
        **_times(run.spans),
        "messages": [step_message(step) for step in steps],
    }


def _status(spans: list[Span], last: Step, is_whole: bool) -> str:
    latest = max(spans, key=lambda span: span.end)  # the outermost, or else the last of several tries
    if latest.failed or any(span.failed for span in spans if span.kind == "agent"):
        return "failed"
    is_answered = last.role == "assistant" and (is_whole or not last.calls)
    return "completed" if is_answered and not any(span.is_cut for span in spans) else "incomplete"


def _times(spans: list[Span]) -> dict[str, Any]:
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if not 0 < start < end:
        return {}
    return {"time": datetime.fromtimestamp(end / 1e9, UTC).isoformat(), "cost": {"durationMs": (end - start) / 1e6}}
