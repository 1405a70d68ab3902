"""Publishes GSM8K's 5,276 real runs from an outside client, and checks what Vitto made of each."""

import argparse
import re
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import load
from tests.harness import LIFTED, Server, produce

NEW_QUESTION = "A baker sells muffins at $3 each and bakes 4 dozen a day. How much does she earn in a week?"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    rows = load.questions(parser.parse_args().data)

    with TemporaryDirectory() as folder, Server(folder) as server:
        server.configure("lifted", policy=LIFTED)
        for agent_id in ("default", "lifted"):
            runs, began = load.runs(rows, agent_id), time.monotonic()
            produce(server.kafka, "task.completed", runs)
            server.settle(seconds=600, pause=0.5)
            print(f"\n{agent_id} policy: {len(runs):,} runs, at rest after {time.monotonic() - began:.0f} s")
            _check_fates(server, agent_id, runs)
        _check_context(server)


def _check_fates(server: Server, agent_id: str, runs: list[dict]) -> None:
    fates = [server.fate(agent_id, run["taskId"]) for run in runs]
    for (status, reason), count in Counter((fate["status"], fate["reason"]) for fate in fates).most_common():
        print(f"{count:8,}  {status}" + (f": {reason}" if reason else ""))

    correct = {run["taskId"] for run in runs if run["outcome"]["success"]}
    served = server.examples(agentId=agent_id, status="active")
    assert {item["taskId"] for item in served} <= correct, "a failed run is served"
    assert len({item["prompt"] for item in served}) == len(served), "a question is served twice"

    agent = server.get(f"/ai-api/platform/agents/{agent_id}")
    policy, corpus, rate = agent["policy"], agent["corpus"], agent["rate"]
    assert rate["hour"] <= policy["perHour"], rate
    assert rate["day"] <= policy["perDay"], rate
    assert corpus["candidates"] <= policy["poolSize"], corpus
    assert corpus["selfLearned"] <= max(policy["starterAllowance"], policy["maxSelfLearnedShare"] * len(served)), corpus


def _check_context(server: Server) -> None:
    """A question with other numbers, and without its opening words, must find the one that it was made from."""
    originals = sorted(item["prompt"] for item in server.examples(agentId="lifted", status="active"))
    found = 0
    for original in originals:
        changed = re.sub(r"\d+", lambda number: str(int(number[0]) + 3), original.split(maxsplit=5)[-1])
        found += [item["prompt"] for item in server.context("lifted", changed, k=1)["examples"]] == [original]
    print(f"\nChanged questions whose first example is their original: {found:,} of {len(originals):,}")
    print(f"\nContext for: {NEW_QUESTION}")
    for item in server.context("lifted", NEW_QUESTION)["examples"]:
        print(f"  {item['prompt'][:110]}")


if __name__ == "__main__":
    main()
