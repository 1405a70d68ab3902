"""Divides a trace into the runs of its agents."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from vitto.formats.traces.dialogue import is_frame
from vitto.schemas.spans import Span


class Owner(NamedTuple):
    """Whose a span is. It takes over from those above it what it doesn't state."""

    agent: str | None = None
    scope: str | None = None
    task_id: str | None = None
    invoked_by: str | None = None  # the nearest span of an agent


@dataclass
class Run:
    owner: Owner
    above: Run | None = None
    spans: list[Span] = field(default_factory=list)  # the outermost first
    fields: dict[str, str] = field(default_factory=dict)
    inner: list[Run] = field(default_factory=list)

    @property
    def has_calls(self) -> bool:
        return any(span.kind == "model" and span.has_content for span in self.spans)

    @property
    def has_content(self) -> bool:
        return any(span.has_content for span in self.spans)


def divide(trace: Iterable[Span]) -> list[Run]:
    """Those with content, in the order in which they began."""
    spans = {span.id: span for span in sorted(trace, key=lambda span: (span.start, -span.end, span.id))}
    runs = _by_owner(spans)
    for run in reversed(runs):  # the innermost first
        _join(run)
        # With no name and no call of its own, it is only such as the request that the others ran in.
        is_real = run.has_content and (run.has_calls or run.owner.agent or not run.inner)
        if run.above:
            run.above.inner += [run] if is_real else run.inner
        run.spans = run.spans if is_real else []
    return sorted((run for run in runs if run.spans), key=lambda run: (run.spans[0].start, run.spans[0].id))


def _by_owner(spans: dict[str, Span]) -> list[Run]:
    """Each comes after the one above it. A span with no scope takes its trace's, or is left out if that has two."""
    scopes, children = {span.scope for span in spans.values() if span.scope}, defaultdict[str | None, list[Span]](list)
    for span in reversed(spans.values()):
        children[span.parent_id if span.parent_id in spans else None].append(span)
    top = Run(Owner(scope=min(scopes) if len(scopes) == 1 else None))
    runs, waiting = {top.owner: top}, [(span, top, dict[str, str](), False) for span in children[None]]
    while waiting:
        span, above, fields, in_tool = waiting.pop()
        agent, scope, _, invoked_by = above.owner
        in_tool = span.kind == "tool" or (in_tool and span.agent in (None, agent))
        fields, invoked_by = fields | span.fields, span.id if span.kind == "agent" else invoked_by
        owner = Owner(span.agent or agent, span.scope or scope, fields.get("taskId"), invoked_by)
        run = runs.setdefault(owner, Run(owner, above))
        if not in_tool and (owner.scope or not scopes):
            run.spans.append(span)
            run.fields |= fields
        waiting += [(child, run, fields, in_tool) for child in children[span.id]]
    return list(runs.values())


def _join(run: Run) -> None:
    """A run is one with those inside it that are its own parts, or with the only one that it merely frames."""
    is_asked = run.has_calls or any(map(is_frame, run.spans))
    parts = [inner for inner in run.inner if is_asked and inner.owner[:3] == run.owner[:3]]
    if not run.has_calls and len(run.inner) == 1:
        ours, its = run.owner, run.inner[0].owner
        if ours.scope == its.scope and ours.agent in (None, its.agent) and ours.task_id in (None, its.task_id):
            run.owner, parts = its, run.inner
    for part in sorted(parts, key=lambda part: part.spans[0].start):
        run.spans += part.spans
        run.fields |= part.fields
        part.spans = []
    run.inner = [inner for inner in run.inner if inner.spans]
