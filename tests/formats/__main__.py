"""Writes the archive of the present format, from a history that has most kinds of facts in it."""

import gzip
import json

from tests.events import (
    AGENT,
    DECISIONS,
    NO_LIMITS,
    OUTCOMES,
    SKILLS,
    TASKS,
    counting,
    decision,
    item_id,
    outcome,
    question,
    report,
    skill,
    task,
    tasks,
)
from tests.formats import FOLDER, answers
from tests.model_server import ModelServer, replying
from tests.traffic import Traffic
from vitto.schemas.records import FORMAT
from vitto.testing import Driver


def live(vitto):
    vitto.publish(TASKS, *tasks(14, 30, agentId="capped"), task(agentId="deleted"), b"{unreadable")
    traffic = Traffic(vitto, seed=1, rate=0.9, learn_every=None)
    traffic.run(32)
    traffic.poison(kinds=6, cost=0.45)
    traffic.run(800, until="halted")
    vitto.configure(AGENT, selfLearningEnabled=True)
    vitto.configure(AGENT, description="Writes SQL.", specializations=["sql"], policy=NO_LIMITS)
    vitto.publish(
        TASKS, *counting(3, 3), *tasks(4, 20), task(24, score=6), task(25, status="failed"), task(26, subject="ann")
    )
    vitto.publish(TASKS, task(27, success=False), task(28, success=False))
    vitto.publish(DECISIONS, decision(confidence=1, tags=["sql"]))
    vitto.publish(SKILLS, skill(time=1, tags=["sql"]), skill(time=2, content="Merge, and never rebase.", tags=["sql"]))
    vitto.publish(OUTCOMES, outcome(taskId=None, decisionId="d0"))
    report(vitto, 27, success=False, correction="The right answer.")
    report(vitto, 28)
    vitto.teach(AGENT, question(0), "A lesson.")
    for when in ("Always", "Never"):
        vitto.teach(AGENT, instruction=f"{when} squash commits.")
    vitto.review(item_id(vitto, 24), "approve", "An edit.", reviewer="ann")
    vitto.review(item_id(vitto, 20), "reject")
    vitto.tool("train_agent", agent_id=AGENT)
    vitto.advance(days=1)
    vitto.publish(TASKS, task(29, scope="acme"))
    vitto.erase(subject="ann")
    vitto.delete("deleted")
    vitto.replay(agentIds=["capped"], judge="other", policy={"starterAllowance": 8}, apply=True)


async def archive(vitto):
    return b"".join([chunk async for chunk in vitto.operations.archiving.chunks()])


with ModelServer(replying(questions={"questions": ["Where is our data?"]})) as model, Driver(**model.settings) as vitto:
    live(vitto)
    with (FOLDER / f"{FORMAT}.archive.gz").open("xb") as file:
        file.write(vitto.run(archive(vitto)))
    seen = {"time": vitto.now.isoformat(), "answers": answers(vitto)}
    (FOLDER / f"{FORMAT}.answers.json.gz").write_bytes(gzip.compress(json.dumps(seen).encode()))
