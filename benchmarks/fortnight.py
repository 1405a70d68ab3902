"""Fourteen days on the test driver, under the default policy and from an empty corpus, with a scripted judge.

The agent gets 70% right. Half of its tasks are checked, and the judge accepts a third of the wrong answers.
A reviewer approves the right answers each evening. Accuracy is that of the first example, on the test split.
"""

import argparse
import random
import re
import zlib
from pathlib import Path

from benchmarks import labelled
from benchmarks.labelled import Case
from tests.model_server import Call, ModelServer, grades, replying
from vitto.testing import Driver

AGENT, DAYS, TASKS_AN_HOUR, HOURS, ASKED = "agent", 14, 15, 12, 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/ and text2sql-advising/")
    parser.add_argument("--sets", nargs="+", default=list(labelled.NAMES), help="or other folders in it")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options = parser.parse_args()
    print(f"{'':20}{'least a day':>12}{'examples':>10}{'share':>7}{'most a day':>12}  accuracy on days 1, 7 and 14")
    for name in options.sets:
        train, test = (labelled.read(options.data, name, split) for split in ("train", "test"))
        for seed in options.seeds:
            print(f"{name:12}seed {seed:<3}{_run(train, test, random.Random(seed))}", flush=True)


def _run(train: list[Case], test: list[Case], rng: random.Random) -> str:
    asked, right = rng.sample(test, min(ASKED, len(test))), {(case.prompt.strip(), case.output) for case in train}
    labels = {case.output: case.label for case in train}

    def judge(call: Call) -> str:
        task, output = (
            re.search(rf"<{tag}-\w+>(.*?)</{tag}-", call.text, re.S)[1].strip() for tag in ("task", "output")
        )
        return grades(9 if (task, output) in right or zlib.crc32(task.encode()) % 3 == 0 else 3)

    grown, shares, spent, accuracies = [], [0.0], [], []
    with ModelServer(replying(grades=judge)) as model, Driver(**model.settings) as vitto:
        vitto.configure(AGENT)
        for day in range(DAYS):
            for hour in range(HOURS):
                cases = enumerate(rng.sample(train, TASKS_AN_HOUR))
                vitto.publish("task.completed", *(_task(vitto, f"{day}-{hour}-{n}", c, train, rng) for n, c in cases))
                vitto.advance(hours=1)
                corpus = vitto.agent(AGENT).corpus
                if corpus.self_learned > vitto.agent(AGENT).policy.starter_allowance:
                    shares.append(corpus.self_learned / (corpus.active - corpus.patterns))
            for item in vitto.review_queue():
                if item.status == "review":
                    vitto.review(item.id, "approve" if (item.prompt.strip(), item.output) in right else "reject")
            corpus = vitto.agent(AGENT).corpus
            grown.append(corpus.active - corpus.patterns - sum(grown))
            spent.append(vitto.stats().spent_today_usd)
            if day in (0, 6, DAYS - 1):
                firsts = ((case, vitto.context(AGENT, case.prompt).examples[:1]) for case in asked)
                accuracies.append(sum(labels[e.output] == c.label for c, first in firsts for e in first) / len(asked))
            vitto.advance(hours=24 - HOURS)
    trend = ", ".join(f"{accuracy:.1%}" for accuracy in accuracies)
    return f"{min(grown):12}{sum(grown):10}{max(shares):7.1%}{f'${max(spent):.2f}':>12}  {trend}"


def _task(vitto: Driver, task_id: str, case: Case, train: list[Case], rng: random.Random) -> dict:
    vitto.context(AGENT, case.prompt, task_id=task_id)
    output, is_right = labelled.attempt(case, train, rng)
    outcome = {"success": is_right} if rng.random() < 1 / 2 else None
    return {"agentId": AGENT, "taskId": task_id, "prompt": case.prompt, "output": output, "outcome": outcome}


if __name__ == "__main__":
    main()
