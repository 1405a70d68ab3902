"""Two workers may both believe that they own a partition. The order of the ledger settles it."""

import json

from msgspec.structs import replace

from tests.events import AGENT, TASKS, answers, numbers, question, task, tasks
from vitto.curation.selection import choose
from vitto.plugins import Lesson
from vitto.projections.examination import Examiner
from vitto.schemas.commands import Examined
from vitto.schemas.ledger import ledger_records

MANY = 8000


def decided(vitto, *events):
    """A commit on the present state, not yet written."""
    return vitto.run(vitto.log.decide([vitto.log.intake(TASKS, [json.dumps(event).encode() for event in events])]))


def in_parts(vitto, agent_id):
    records = ledger_records(decided(vitto, *tasks(MANY, success=False, agentId=agent_id)).commit)
    assert len(records) > 2
    return records


def write(vitto, *records):
    vitto.log.ledger += records
    vitto.run(vitto.log.catch_up())


def examined(vitto):
    """The result of a job on the present state, not yet sent."""
    projections = vitto.log.projections
    agent = projections.state.agent(AGENT, vitto.log.time)
    examiner = Examiner(agent, projections.index, projections.state.store)
    findings = [vitto.run(examiner.examine(item)) for item in choose(agent, 10)]
    return Examined(AGENT, agent.profile.revision, findings)


def test_deciding_changes_nothing_until_the_ledger_accepts_it(vitto):
    vitto.publish(TASKS, task(0))
    before = answers(vitto)
    decided(vitto, task(1), task(2, scope="acme"), task(3, score=2))
    assert answers(vitto) == before


def test_a_stale_commit_changes_nothing_now_or_in_a_rebuild(vitto):
    stale = decided(vitto, task(0, output="Stale."), task(1))
    vitto.publish(TASKS, task(0))
    before = answers(vitto)
    vitto.run(vitto.log.commit(stale))
    assert answers(vitto) == before
    vitto.restart(rebuild=True)
    assert answers(vitto) == before


def test_a_commit_that_is_written_twice_counts_once(vitto):
    vitto.publish(TASKS, task())
    before = answers(vitto)
    write(vitto, *vitto.log.ledger)
    assert answers(vitto) == before


def test_input_that_intake_sends_twice_is_not_even_a_repeat(vitto):
    entry = vitto.log.intake(TASKS, [json.dumps(task()).encode(), b"broken"])
    for _ in range(2):
        vitto.run(vitto.log.commit(vitto.run(vitto.log.decide([entry]))))
    assert vitto.stats().events.model_dump() == {"received": 1, "repeated": 0, "invalid": 1}
    assert len(vitto.dead_letters) == 1


def test_a_commit_waits_for_the_content_that_it_names(vitto):
    _, content, commit = decided(vitto, task())
    fold, record = vitto.log.projections.fold, replace(commit, content=len(content))
    assert not fold.ledger(0, 0, record)
    fold.content(0, content, len(content))
    assert fold.ledger(0, 0, record)


def test_a_large_commit_counts_only_with_its_last_record_even_across_a_restart(vitto):
    *parts, last = in_parts(vitto, AGENT)
    assert max(map(len, parts)) < 1_000_000
    write(vitto, *parts)
    assert vitto.stats().events.received == 0
    vitto.restart()
    write(vitto, last)
    assert vitto.agent(AGENT).tasks == MANY


def test_the_parts_of_a_rival_never_count(vitto):
    (*ours, our_last), (*theirs, their_last) = in_parts(vitto, AGENT), in_parts(vitto, "rival")
    write(vitto, theirs[0], ours[0], *theirs[1:], *ours[1:], our_last, their_last)
    stats = vitto.stats()
    assert (stats.agents, stats.events.received, vitto.agent(AGENT).tasks) == (1, MANY, MANY)


def test_a_duplicate_check_that_was_overtaken_admits_no_twin(vitto):
    vitto.run(vitto.log.commit(decided(vitto, task())))
    overtaken = examined(vitto)
    vitto.run(vitto.operations.people.teach(AGENT, Lesson(question(0), "Lava."), None, None, None))
    vitto.run(vitto.log.submit(overtaken))
    vitto.settle()
    assert (numbers(vitto), numbers(vitto, "rejected")) == ([], [0])


def test_a_jobs_result_that_comes_twice_takes_its_places_once(vitto):
    vitto.run(vitto.log.commit(decided(vitto, *tasks(3))))
    result = examined(vitto)
    vitto.run(vitto.log.submit(result, result))
    assert (numbers(vitto), vitto.agent(AGENT).rate.hour) == ([0, 1, 2], 3)
