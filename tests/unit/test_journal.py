import pytest

from tests.events import AGENT, DECISIONS, TASKS, decision, task, teach
from vitto.errors import InvalidError
from vitto.projections import journal


def test_it_tells_what_was_taught_learned_and_discarded_and_no_text(vitto):
    for _ in range(2):
        vitto.teach(AGENT, instruction="Be brief.")
    vitto.publish(TASKS, task(0), task(1, score=6), task(2, score=2), task(3, score=1), task(4, score=None))
    vitto.publish(DECISIONS, decision())
    assert [(event["type"], event["status"], event.get("count")) for event in vitto.events()] == [
        ("conscience.training.taught", "active", None),
        ("introspection.self-learning", "rejected", 2),
        ("introspection.self-learning", "active", None),
        ("introspection.self-learning", "review", None),
        ("conscience.training.learned", "active", None),
    ]
    assert not any(word in repr(vitto.events()) for word in ("brief", "Explain", "SQLite"))


def test_a_listener_that_has_fallen_too_far_behind_is_told_of_the_gap(vitto, monkeypatch):
    monkeypatch.setattr(journal, "KEPT", 3)
    vitto.configure(AGENT)
    vitto.tool("train_agent", agentId=AGENT)
    teach(vitto, 3)
    gap, *rest = vitto.events()
    assert (gap, len(rest)) == ({"type": "introspection.gap", "missed": 2}, 3)
    assert len(vitto.log.projections.state.store.garbage(0, 100, 100)) == 2


@pytest.mark.parametrize("text", ["x", "1", "1.9", "-1.0", "1.2.3", "9" * 5000 + ".0"])
def test_a_position_that_this_stream_never_gave_is_refused(text):
    with pytest.raises(InvalidError, match="Last-Event-ID"):
        journal.read_position(text, (1, 2))
