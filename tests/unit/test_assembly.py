"""Spans come late, out of order and across restarts, and each run still becomes one task."""

import pytest

from tests.spans import TRACE, chat, export, span
from vitto.agents import assembly
from vitto.errors import NotFoundError, UnavailableError
from vitto.schemas.spans import SPANS

ROOT = span("root", None, {"gen_ai.agent.name": "writer", "vitto.scope": "acme", "vitto.outcome.success": True})
DRAFT = span("draft", "root", chat("Write a haiku.", "A draft."), at=(1, 2))
FINAL = span("final", "root", chat("Write a haiku.", "Autumn wind."), at=(3, 4))


def learned(vitto):
    return [(item.agent_id, item.scope, item.output) for item in vitto.examples()]


def published(vitto):
    return len(vitto.log.topics["task.completed"])


def test_a_trace_is_held_until_ten_seconds_after_its_root_and_its_latest_span(vitto):
    vitto.trace(export(DRAFT))
    vitto.advance(minutes=9)
    vitto.trace(export(ROOT))
    vitto.advance(seconds=9)
    vitto.trace(export(FINAL, DRAFT))
    vitto.advance(seconds=9)
    assert published(vitto) == 0
    vitto.advance(seconds=1)
    assert learned(vitto) == [("writer", "acme", "Autumn wind.")]


def test_with_no_root_it_is_held_for_ten_minutes(vitto):
    vitto.trace(export(FINAL))
    vitto.advance(seconds=599)
    with pytest.raises(NotFoundError):
        vitto.fate("coder", TRACE)
    vitto.advance(seconds=1)
    assert vitto.fate("coder", TRACE).reason == "no-verdict"


def test_a_root_that_ends_before_its_work_waits_for_it(vitto):
    vitto.trace(export(ROOT))
    vitto.advance(minutes=50)
    vitto.trace(export(FINAL))
    vitto.advance(seconds=10)
    assert learned(vitto) == [("writer", "acme", "Autumn wind.")]


def test_a_span_whose_parent_still_runs_holds_its_trace_open(vitto):
    vitto.trace(export(span("request"), DRAFT))
    vitto.advance(minutes=1)
    vitto.trace(export(FINAL, ROOT | {"parentSpanId": "request"}))
    vitto.advance(seconds=10)
    assert learned(vitto) == [("writer", "acme", "Autumn wind.")]


def test_a_trace_that_is_too_large_is_left_out(vitto, monkeypatch, caplog):
    monkeypatch.setattr(assembly, "LARGEST", 1000)
    for spans in [[ROOT, DRAFT]] + [[FINAL]] * 5:
        vitto.trace(export(*spans))
    vitto.advance(seconds=10)
    assert (published(vitto), TRACE in caplog.text) == (0, True)


def test_a_restart_loses_no_span_and_reopens_no_trace(vitto):
    vitto.trace(export(span("slow", "missing", chat("Another trace.", "Open."), trace="b" * 32), FINAL))
    vitto.restart(save=False)
    vitto.trace(export(ROOT))
    vitto.advance(seconds=10)
    vitto.restart(save=False)
    vitto.trace(export(DRAFT))  # alone, it would be another agent's, and no tenant's
    vitto.advance(hours=1)
    assert sorted(learned(vitto)) == [("coder", None, "Open."), ("writer", "acme", "Autumn wind.")]
    assert published(vitto) == 2


def test_a_fault_before_the_mark_publishes_twice_and_counts_once(vitto, monkeypatch):
    vitto.trace(export(ROOT, FINAL))
    publish = vitto.log.publish

    async def without_marks(topic, records):
        if topic == SPANS:
            raise UnavailableError
        return await publish(topic, records)

    with monkeypatch.context() as patch:
        patch.setattr(vitto.log, "publish", without_marks)
        with pytest.raises(UnavailableError):
            vitto.advance(seconds=10)
    vitto.advance(seconds=1)
    assert (published(vitto), vitto.agent("writer").tasks) == (2, 1)


def test_the_topic_is_trimmed_once_nothing_in_it_is_needed(vitto):
    vitto.trace(export(ROOT, FINAL, span("request", trace="c" * 32)))
    for _ in range(2):
        vitto.advance(minutes=10)
    assert vitto.log.firsts[SPANS] == len(vitto.log.topics[SPANS]) == 3


def test_past_the_most_that_may_be_open_the_oldest_close_early(vitto, monkeypatch):
    monkeypatch.setattr(assembly, "MOST_OPEN", 2)
    vitto.trace(export(*(span("a", "missing", chat(f"Task {n}.", "Done."), trace=f"{n}") for n in (1, 2, 3))))
    vitto.advance(seconds=10)
    assert [item.prompt for item in vitto.examples()] == ["Task 1."]


def test_no_secret_and_no_subject_reaches_the_topic(vitto):
    key = "sk-proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6kL9n"
    vitto.trace(export(span("call", None, chat(f"Use {key}.", f"Used {key}.") | {"user.id": "ann-17"})))
    ((_, raw),) = vitto.log.topics[SPANS]
    assert (key.encode() in raw, b"ann-17" in raw, b"[SECRET]" in raw) == (False, False, True)


def test_an_erasure_reaches_a_trace_that_is_still_held(vitto):
    vitto.advance(minutes=1)
    vitto.trace(export(span("call", None, chat("Ann's case.", "Done.") | {"user.id": "ann"})))
    vitto.erase(subject="ann")
    vitto.advance(seconds=10)
    assert vitto.fate("coder", TRACE).reason == "erased"


def test_a_span_that_is_refused_holds_up_no_other(vitto):
    taken = vitto.trace(
        export(span("", "root"), span("big", None, chat("Hi.", "x " * 300_000), trace="d"), ROOT, FINAL)
    )
    vitto.advance(seconds=10)
    assert (taken.rejected, len(learned(vitto))) == (2, 1)
    assert "spanId" in taken.remark
    assert "512 KB" in taken.remark


def test_a_run_that_lost_a_span_is_not_learned(vitto):
    vitto.trace(export(ROOT, DRAFT, span("final", "root", chat("Write a haiku.", "x " * 300_000), at=(3, 4))))
    vitto.advance(seconds=10)
    assert vitto.fate("writer", TRACE, "acme").reason == "not-completed"


def test_calls_without_content_are_counted_with_a_hint(vitto):
    blank = span("blank", "root", {"gen_ai.operation.name": "chat"})
    assert vitto.trace(export(ROOT, blank, FINAL)).remark == ""
    assert "CAPTURE_MESSAGE_CONTENT" in vitto.trace(export(blank | {"traceId": "e"})).remark
    vitto.restart(rebuild=True)
    assert dict(vitto.stats().spans) == {"received": 4, "rejected": 0, "without_content": 1}
    assert any("CAPTURE_MESSAGE_CONTENT" in notice for notice in vitto.stats().learning.notices)
    vitto.advance(days=1)
    assert not any("CAPTURE_MESSAGE_CONTENT" in notice for notice in vitto.stats().learning.notices)
