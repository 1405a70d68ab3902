"""Pieces a run's conversation together from its model calls, and from the spans that frame them."""

from collections.abc import Iterable

from vitto.formats.chat import SERVED
from vitto.schemas.content import Step
from vitto.schemas.spans import Span


def dialogue(spans: list[Span]) -> list[Step]:
    """From the prompt on, or nothing if there is none. The outermost span comes first.

    A frame knows what the run was asked and what it gave back. Its model calls know the steps between.
    """
    calls = sorted((span for span in spans if span.kind == "model" and span.has_content), key=lambda span: span.end)
    frames = [span for span in spans if span.kind != "model" and _is_clean(own(span.input))]
    frame = next(filter(is_frame, frames), None)
    if frame is None and not any(own(call.input) for call in calls):
        frame = next(iter(frames), None)
    asked = own(frame.input) if frame else []
    steps = _thread(calls, asked) or (asked and [*asked, *(calls[-1].output if calls else ())])
    if not _is_clean(steps):
        return []
    is_told = any(call.output for call in calls)
    if frame and not (frame.raw_output and is_told) and (answer := _answer(frame.output)):
        return [*steps[: -1 if _answer(steps[-1:]) else None], answer]
    if not is_told:
        inner = sorted((span for span in spans if _answer(span.output)), key=lambda span: span.end)
        steps += filter(None, [_answer(span.output) for span in inner[-1:]])
    return steps


def is_frame(span: Span) -> bool:
    """Whether it says what a run was asked."""
    return span.kind != "model" and not span.raw_input and _is_clean(own(span.input))


def own(steps: Iterable[Step]) -> list[Step]:
    """From the first user message on, and without the context that Vitto served."""
    kept, is_own = [], False
    for step in steps:
        is_own = not step.content.startswith(SERVED) if step.role == "user" else is_own
        kept += [step] * is_own
    return kept


def _is_clean(steps: list[Step]) -> bool:
    """Context that was joined into one text with the prompt can't be told from it."""
    return bool(steps) and not any(
        mark.strip() in step.content for step in steps if step.role == "user" for mark in SERVED
    )


def _thread(calls: list[Span], asked: list[Step]) -> list[Step]:
    """The last conversation that has the prompt. A call with no user message goes on from the one before."""
    threads: list[list[Step]] = []
    for call in calls:
        if steps := own(call.input):
            threads.append([*steps, *call.output])
        elif threads:
            threads[-1] += [*(step for step in call.input if step.role == "tool"), *call.output]
    if not asked:
        return threads[-1] if threads else []
    prompt = asked[0].content.strip()
    # A call that only quotes the prompt may be a guard's or a title's, so one that asks it goes first.
    for matches in (lambda said: said.strip() == prompt, lambda said: prompt in said):
        for steps in reversed(threads):
            at = next((n for n, step in enumerate(steps) if step.role == "user" and matches(step.content)), None)
            if at is not None:
                has_history = any(step.role != "user" for step in steps[:at])
                return steps if has_history else [asked[0], *steps[at + 1 :]]
    return []


def _answer(steps: Iterable[Step]) -> Step | None:
    *_, last = None, *steps
    return last if last and last.role == "assistant" and not last.calls else None
