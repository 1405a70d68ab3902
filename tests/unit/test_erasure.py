"""Field report 14. `tests/integration/test_history.py` looks at Kafka's own files."""

import json

import pytest
from msgspec import Raw

from tests.events import (
    AGENT,
    DECISIONS,
    NO_LIMITS,
    OUTCOMES,
    SKILLS,
    TASKS,
    answers,
    counting,
    decision,
    fate,
    item_id,
    numbers,
    outcome,
    outputs,
    question,
    report,
    skill,
    task,
    tasks,
)
from tests.model_server import grades, replying
from vitto.agents.replay.switching import Switching
from vitto.errors import NotFoundError
from vitto.formats import archive
from vitto.plugins import Plugin
from vitto.projections.store import Store
from vitto.schemas.content import Vector
from vitto.schemas.requests import LetterQuery

MARKER, ANN = "zqxmarker", "ann@example.com"


class Failing(Plugin):
    id, isolated = "failing", False

    async def on_task_completed(self, task, agent):
        if "crash" in task.output:
            raise RuntimeError(task.output)


def marked(number=0, **fields):
    return task(number, **{"output": f"Ask {MARKER} {number}.", "subject": ANN} | fields)


def on_disk(vitto, wanted=b"zqxmarker"):
    vitto.run(vitto.log.projections.scrub())
    return [file.name for file in vitto.state_folder.rglob("*") if file.is_file() and wanted in file.read_bytes()]


def shown(vitto):
    letters = vitto.run(vitto.operations.letters.page(LetterQuery())).items
    context = vitto.context(AGENT, question(0), scope="acme")
    return repr([answers(vitto), letters, context, vitto.events(), vitto.review_queue()])


def in_kafka(vitto):
    """As it is once the sweep and Kafka's compaction have run."""
    state = vitto.log.projections.state
    garbage = state.store.garbage(0, state.head(0).sequence, 10**6)
    content = [raw for key, raw in vitto.log.content if key.decode() not in garbage]
    return repr([content, vitto.log.ledger, {letter.key: letter for letter in vitto.dead_letters}])


@pytest.fixture
def everywhere(judged, model):
    """A person's data in every place that holds text."""

    def reason(call):
        return grades(2 if "worthless answer" in call.text else 9, reason=MARKER if MARKER in call.text else "Fine.")

    model.script = replying(
        grades=reason, pattern={"pattern": f"Count as {MARKER} does."}, questions={"questions": [MARKER]}
    )
    vitto = judged(policy=NO_LIMITS, plugins=[Failing()])
    vitto.publish(
        TASKS,
        marked(10),
        marked(11, score=6),
        marked(12, output=f"{MARKER} is a worthless answer"),
        marked(13),
        marked(14),
    )
    vitto.publish(
        TASKS,
        marked(15, output=f"{MARKER} crash"),
        marked(16, success=False),
        task(20),
        *counting(2),
        marked(2, prompt=counting(3)[2]["prompt"]),
    )
    vitto.publish(TASKS, json.dumps(marked(17, agentId=AGENT)).encode()[:-1])
    report(vitto, 16, success=False, correction=f"Tell {MARKER}.")
    vitto.review(item_id(vitto, 13), "reject")
    vitto.review(item_id(vitto, 14), "approve", "An edit.")
    vitto.tool("extract_patterns")
    vitto.publish(DECISIONS, decision(chosen=MARKER, subject=ANN, confidence=1))
    vitto.publish(OUTCOMES, {"agentId": AGENT, "decisionId": "d0", "success": True})
    vitto.replay(policy={"acceptScore": 7, "reviewScore": 7}, apply=True)
    assert MARKER in shown(vitto)
    assert on_disk(vitto)
    return vitto


@pytest.mark.parametrize("how", ["subject", "agent"])
def test_it_is_gone_from_every_route_at_once_and_from_all_that_is_stored(everywhere, how):
    vitto, store = everywhere, everywhere.log.projections.state.store
    vector = store.body(store.items([item_id(vitto, 10)])[item_id(vitto, 10)].vector, Vector).values[:32]
    assert len(on_disk(vitto, vector)) > 1
    assert (vitto.erase(subject=ANN) if how == "subject" else vitto.delete(AGENT)) > 8
    assert MARKER not in shown(vitto) + in_kafka(vitto)
    assert on_disk(vitto) == on_disk(vitto, vector) == []
    assert numbers(vitto) == ([0, 1, 20] if how == "subject" else [])
    assert vitto.verify().ok

    vitto.replay(policy={"acceptScore": 1, "reviewScore": 1}, apply=True)
    vitto.publish(TASKS, marked(10), marked(16, success=False))
    report(vitto, 16, success=True, correction=f"Tell {MARKER} again.")
    assert MARKER not in shown(vitto) + in_kafka(vitto)


def test_a_rebuild_gives_the_same_answers_and_never_writes_what_was_erased(everywhere, model, monkeypatch):
    vitto = everywhere
    vitto.erase(subject=ANN)
    vitto.restart()
    live, calls, written, open_store = shown(vitto), len(model.calls), [], Store.__init__

    def traced(store, path):
        open_store(store, path)
        store.db.set_trace_callback(written.append)

    monkeypatch.setattr(Store, "__init__", traced)
    vitto.restart(rebuild=True)
    assert (shown(vitto), len(model.calls)) == (live, calls)
    assert b"Answer 20".hex() in "".join(written).lower()
    assert MARKER.encode().hex() not in "".join(written).lower()


@pytest.mark.parametrize("by", ["task", "item"])
@pytest.mark.parametrize(("score", "status"), [(9, "retired"), (6, "rejected"), (None, "rejected")])
def test_an_erased_task_says_so_and_no_repeat_brings_it_back(vitto, by, score, status):
    vitto.publish(TASKS, marked(score=score, scope="acme"), task(1, scope="acme"))
    erased = item_id(vitto, 0, "acme")
    assert (vitto.erase(itemId=erased) if by == "item" else vitto.erase(agentId=AGENT, taskId="t0", scope="acme")) == 1
    vitto.restart()
    vitto.publish(TASKS, marked(scope="acme", taskId="t5", subject=None))
    report(vitto, 0, scope="acme", score=10)
    assert (fate(vitto, 0, "acme"), fate(vitto, 5, "acme")) == ((status, "erased"), ("skipped", "erased"))
    assert [item.task_id for item in vitto.examples()] == ["t1"]
    assert vitto.explain(AGENT, "t0", "acme").item is None
    with pytest.raises(NotFoundError):
        vitto.review(erased, "approve")


def test_the_text_of_a_task_that_was_edited_or_never_learned_is_banned_too(vitto):
    vitto.publish(TASKS, marked(0), marked(1, success=False), marked(2), marked(2, taskId="t3"))
    vitto.review(item_id(vitto), "approve", "An edit.")
    assert [vitto.erase(agentId=AGENT, taskId=f"t{number}") for number in (0, 1, 3)] == [1, 0, 1]
    vitto.publish(TASKS, *(marked(number, taskId=f"again {number}") for number in range(3)))
    assert vitto.examples() == []


@pytest.mark.parametrize("what", [{"subject": ANN}, {"agentId": AGENT, "taskId": "t0"}, None])
def test_it_reaches_an_event_that_is_still_on_its_way(vitto, what):
    vitto.publish(OUTCOMES, outcome(correction=MARKER))
    on_its_way = vitto.log.intake(TASKS, [json.dumps(marked(time="2040-01-01")).encode()])
    vitto.erase(**what) if what else vitto.delete(AGENT)
    vitto.run(vitto.log.commit(vitto.run(vitto.log.decide([on_its_way]))))
    vitto.replay(apply=True)
    assert (vitto.examples(), vitto.stats().agents, on_disk(vitto)) == ([], int(bool(what)), [])


def test_a_persons_new_events_are_learned_from_and_older_ones_are_not(vitto):
    vitto.erase(subject=ANN)
    vitto.advance(seconds=1)
    vitto.publish(TASKS, marked(0), marked(1, time="2029-01-01"))
    assert (numbers(vitto), fate(vitto, 1)) == ([0], ("skipped", "erased"))


def test_an_erased_statement_does_not_return_under_another_id(vitto):
    vitto.publish(DECISIONS, decision(chosen=MARKER))
    vitto.erase(itemId=vitto.examples()[0].id)
    vitto.publish(DECISIONS, decision(chosen=MARKER, decisionId="d1"))
    assert (vitto.examples(), on_disk(vitto)) == ([], [])


def test_a_person_can_teach_again_what_was_erased(vitto):
    assert vitto.erase(itemId=vitto.teach(AGENT, question(0), "The lesson.").item_id) == 1
    assert outputs(vitto) == []
    vitto.teach(AGENT, question(0), "The lesson.")
    assert (outputs(vitto), vitto.verify().ok) == (["The lesson."], True)


def test_the_caps_hold_after_lessons_are_erased(start):
    vitto = start(policy={"starterAllowance": 0})
    lessons = [vitto.teach(AGENT, question(number), "A lesson.").item_id for number in range(20, 23)]
    vitto.publish(TASKS, task())
    vitto.erase(itemId=lessons[0])
    assert fate(vitto) == ("candidate", "cap")


def test_a_deleted_agent_is_unknown_until_a_new_event_starts_it_afresh(vitto):
    vitto.configure(AGENT, description=MARKER, policy={"acceptScore": 8})
    vitto.publish(TASKS, *tasks(2, success=True), task(agentId="other"))
    vitto.publish(SKILLS, skill(agentId=AGENT), skill(skillId="s1", content="Nobody's."))
    assert vitto.delete(AGENT) == 3
    vitto.publish(TASKS, *tasks(2))
    vitto.restart()
    for ask in (lambda: vitto.agent(AGENT), lambda: fate(vitto), lambda: vitto.delete(AGENT)):
        with pytest.raises(NotFoundError):
            ask()
    assert ([item.agent_id for item in vitto.examples()], on_disk(vitto)) == ([None, "other"], [])

    vitto.publish(TASKS, task(0, taskId="t7"))
    vitto.replay(apply=True)
    agent = vitto.agent(AGENT)
    assert (agent.tasks, agent.description, agent.policy.accept_score, agent.rate.hour) == (1, None, 7, 3)
    assert numbers(vitto, agent_id=AGENT) == [7]


@pytest.mark.parametrize(
    "what", [{}, {"agentId": AGENT}, {"subject": ANN, "itemId": "1"}, {"subject": ANN, "scope": "acme"}]
)
def test_a_request_must_name_one_thing(vitto, what):
    with pytest.raises(ValueError, match="give subject alone"):
        vitto.erase(**what)


@pytest.mark.parametrize("comes_first", [False, True])
@pytest.mark.parametrize("fields", [{"time": "2029-01-01", "subject": ANN}, {}])
def test_no_correction_brings_back_an_erased_prompt(vitto, fields, comes_first):
    vitto.publish(TASKS, task(prompt=MARKER, subject=ANN))
    vitto.erase(subject=ANN)
    correction = outcome(1, success=False, correction="The fix.")
    vitto.publish(OUTCOMES, *[correction] * comes_first)
    vitto.publish(TASKS, task(taskId="t1", prompt=MARKER, **fields))
    vitto.publish(OUTCOMES, correction)
    assert vitto.examples() == []


def test_an_erasure_after_a_restore_reaches_the_archived_tasks(vitto):
    vitto.publish(TASKS, marked(score=2))
    vitto.log.ledger[:] = [archive.moved(archive.StoredLedger(0, Raw(raw))) for raw in vitto.log.ledger]
    vitto.log.topics.clear()
    vitto.restart(rebuild=True)
    vitto.erase(subject=ANN)
    vitto.publish(TASKS, marked(score=2))
    vitto.replay(policy={"acceptScore": 1, "reviewScore": 1}, apply=True)
    assert (fate(vitto), vitto.examples()) == (("skipped", "erased"), [])


def test_an_agent_that_is_deleted_during_a_replay_leaves_no_staged_text(vitto, monkeypatch):
    vitto.publish(TASKS, marked(score=7))
    vitto.expire_tasks()
    apply = Switching.apply

    async def after_deleting(self, command, *rest):
        if command.agent_id == AGENT:
            await vitto.operations.erasing.delete_agent(AGENT)
        await apply(self, command, *rest)

    monkeypatch.setattr(Switching, "apply", after_deleting)
    vitto.replay(policy={"acceptScore": 9}, apply=True)
    vitto.erase(agentId=AGENT, taskId="t0")
    assert (MARKER in in_kafka(vitto), on_disk(vitto), vitto.stats().agents) == (False, [], 0)


def test_what_a_rollback_would_need_of_a_twin_goes_too(vitto):
    vitto.publish(TASKS, marked(score=6, subject=None), marked(score=6, taskId="t1"))
    vitto.replay(policy={"reviewScore": 7}, apply=True)
    vitto.erase(agentId=AGENT, taskId="t1")
    assert MARKER not in in_kafka(vitto)


def test_an_evaluation_goes_with_its_tasks_subject(judged):
    vitto = judged(answer=lambda request: request | {"output": MARKER, "subject": ANN})
    vitto.configure(AGENT)
    vitto.tool("evaluate_agent", agent_id=AGENT, prompt="Who is asking?")
    assert MARKER in in_kafka(vitto)
    vitto.erase(subject=ANN)
    assert MARKER not in in_kafka(vitto)


def test_an_older_task_that_overtakes_its_subjects_erasure_is_erased_too(vitto, monkeypatch):
    broadcast = vitto.log.broadcast

    async def overtaken(command):
        await vitto.log.append(TASKS, [json.dumps(marked(time=1, outcome={"success": False})).encode()])
        await broadcast(command)

    monkeypatch.setattr(vitto.log, "broadcast", overtaken)
    vitto.erase(subject=ANN)
    vitto.publish(OUTCOMES, outcome(0))
    assert (fate(vitto), vitto.examples()) == (("skipped", "erased"), [])
