import pytest

from tests.events import said, task
from tests.files import events, lines
from vitto.formats.files.rows import LeftOut

MADR = """\
---
status: accepted
date: 2026-02-11
---
# Store sessions

## Context and Problem Statement

Where do sessions live?

## Considered Options

* Redis, because it is quick
* Postgres

## Decision Outcome

Chosen option: "Postgres", because we run it already.

## Pros and Cons of the Options

### Postgres

* Good, because it has backups
"""

LABELLED = """\
🏗️ Architecture: How should exports be...

Date: 2026-02-11
Time: 20:37:06 UTC
Agent: backend
Confidence: 92%
Status: ✅ Documented

📋 Decision Context

Question:

How should exports be delivered?

Task: Exports

🎯 Decision Made

Chosen:

By a signed link.

Options Considered:

1. By mail
2. By a signed link

💭 Reasoning

Mail has a size limit.

🔗 Related

• Decision ID: dev_17
"""


def cell(column, value):
    (event,) = events(f"prompt;output;{column}\nHi;Hello;{value}")
    return event


def test_an_event_passes_as_it_is():
    event = task(score=None) | {"score": "ours alone", "reward": 7}
    assert events(lines(event), agent="other") == [("task.completed", event)]


def test_a_table_may_hold_events_of_several_topics():
    rows = 'Task ID,Agent ID,Prompt,Output,Success,Score,Duration ms\n1.0,a,Hi,Hello,TRUE,"8,5",20\n2,a,,,no,,\n'
    told = {"prompt": "Hi", "output": "Hello", "outcome": {"success": True, "score": 8.5}, "cost": {"durationMs": 20}}
    assert events(rows) == [
        ("task.completed", {"taskId": "1", "agentId": "a", **told}),
        ("outcome.reported", {"taskId": "2", "agentId": "a", "success": False}),
    ]


@pytest.mark.parametrize("spelled", ["2026-03-14 10:00", "14.03.2026 10:00", "3/14/2026 10:00 AM", "2026/03/14 10:00"])
def test_a_date_may_be_spelled_in_any_way_that_is_clear(spelled):
    assert cell("time", spelled).fields["time"] == "2026-03-14T10:00:00"


@pytest.mark.parametrize(
    ("column", "value"),
    [("time", "01/02/2026"), ("time", "March"), ("time", "46095"), ("durationMs", "1,234"), ("success", "maybe")],
)
def test_a_value_that_is_in_doubt_is_named(column, value):
    refused = cell(column, value)
    assert refused.where == "line 2"
    assert refused.error.startswith(f"{column}: {value!r} is ")


def test_a_benchmark_s_trials_are_tasks_with_their_outcomes():
    traj = [said("user", "Hi"), said("assistant", "Hello")]
    runs = lines(*({"task_id": 0, "trial": n, "reward": float(n), "info": {"gold": "x"}, "traj": traj} for n in (0, 1)))
    assert [event.fields for event in events(runs)] == [
        {"taskId": f"0-{n}", "agentId": "sql", "messages": traj, "outcome": {"success": bool(n)}} for n in (0, 1)
    ]
    assert "Pass --agent" in events(runs, agent=None)[0].error


def test_a_missing_id_is_derived_from_the_content():
    first, second = events("prompt,output\nHi,Hello\nHi,Good day")
    assert events(lines({"output": "Hello", "prompt": "Hi"})) == [first]
    assert first.fields["taskId"] != second.fields["taskId"]


def test_a_scope_moves_no_event_from_another_tenant():
    plain, ours, theirs = events(lines(task(), task(scope="acme"), task(scope="globex")), scope="acme")
    assert plain.fields["scope"] == ours.fields["scope"] == "acme"
    assert "belongs to the scope 'globex'" in theirs.error


def test_madr_is_a_decision():
    ((topic, fields),) = events(MADR)
    assert events(MADR.replace("# ", "#\xa0").replace("\n", " \r\n"), "other.md") == [(topic, fields)]
    assert (topic, fields) == (
        "decision.created",
        {
            "decisionId": fields["decisionId"],
            "agentId": "sql",
            "time": "2026-02-11T00:00:00",
            "question": "Store sessions\nWhere do sessions live?",
            "chosen": "Postgres",
            "reasoning": "we run it already.\n\n* Good, because it has backups",
            "options": ["Redis, because it is quick", "Postgres"],
        },
    )


def test_nygard_s_form_is_a_decision_while_it_is_in_force():
    record = "# Sessions\n\n## Status\n\nAccepted\n\n## Context\n\nThey get lost.\n\n## Decision\n\nUse Postgres.\n"
    assert events(record)[0].fields["chosen"] == "Use Postgres."
    assert events(record.replace("Accepted", "Superseded by 7")) == [LeftOut("", "a decision that is superseded")]


@pytest.mark.parametrize("marked_up", [False, True])
def test_a_labelled_record_is_a_decision(marked_up):
    text = LABELLED
    for label in ("Date:", "Agent:", "Question:", "Chosen:", "Options Considered:", "Decision ID:") * marked_up:
        text = text.replace(label, f"**{label}**")
    (event,) = events(text.replace("💭", "## 💭") if marked_up else text.replace("\n", "\r"), "record.txt")
    assert event.fields == {
        "decisionId": "dev_17",
        "agentId": "backend",
        "time": "2026-02-11T20:37:06+00:00",
        "question": "How should exports be delivered?",
        "chosen": "By a signed link.",
        "reasoning": "Mail has a size limit.",
        "options": ["By mail", "By a signed link"],
        "confidence": 0.92,
    }


def test_a_skill_file_is_a_skill_and_any_other_document_is_refused():
    skill = {"skillId": "deploy", "name": "deploy", "description": "Ships.", "content": "Tag it.", "agentId": "sql"}
    assert events("---\nname: deploy\ndescription: Ships.\n---\nTag it.\n") == [("skill.extracted", skill)]
    assert "no decision record" in events("# Welcome\n\nHello.")[0].error
