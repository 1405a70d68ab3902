"""Runs the judge, teaching, Train, evaluation, patterns and the indexer on a real model, and shows what came of each.

It reads VITTO_MODELS and the other settings of the model from the environment.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import load
from tests.harness import LIFTED, Server

INSTRUCTIONS = [
    "/teach angular-agent always use OnPush",
    "/teach sql-agent When asked to count the open tickets, answer: SELECT count(*) FROM tickets WHERE open;",
    "/teach sql-agent End every statement with a semicolon.",
]
TABLES = ("orders", "customers", "invoices")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--runs", type=int, default=12, help="how many of GSM8K's runs the judge scores")
    options = parser.parse_args()
    settings = {name: value for name, value in os.environ.items() if name.startswith(("VITTO_MODEL", "VITTO_JUDGE"))}

    with TemporaryDirectory() as folder, Server(folder, **settings) as server:
        server.http.timeout = 3600
        _judge(server, load.runs(load.questions(options.data), "math")[3::4][: options.runs])
        _use_the_plugins(server, settings["VITTO_MODELS"].split(",")[0])
        stats = server.settle(seconds=3600, pause=1)
        malformed = sum("no usable reply" in line or "no score" in line for line in server.log.read_text().splitlines())
        print(f"\n{stats['callsToday']['made']} calls, {malformed} malformed, ${stats['spentTodayUsd']:.4f}")


def _judge(server: Server, runs: list[dict]) -> None:
    """The outcomes are held back, so that the judge alone decides."""
    right = {run["taskId"]: run.pop("outcome")["success"] for run in runs}
    server.configure("math", policy=LIFTED)
    _publish(server, "task.completed", runs)
    for name, truth in (("right", True), ("wrong", False)):
        answers = {task_id for task_id in right if right[task_id] is truth}
        print(f"judge     accepts {len(answers & server.served('math'))} of {len(answers)} {name} answers", flush=True)


def _use_the_plugins(server: Server, model: str) -> None:
    def call(name: str, **arguments: object) -> None:
        response = server.http.post(f"/vitto-api/tools/{name}", json=arguments)
        print(f"{name}  {response.status_code}  {response.text}\n", flush=True)

    for instruction in INSTRUCTIONS:
        call("teach_agent", instruction=instruction)
    call("teach_agent", agentId="sql-agent", prompt="List the users' names.", output="SELECT name FROM users;")
    tasks = [
        {"taskId": table, "prompt": f"Write SQL that counts the {table}.", "output": f"SELECT count(*) FROM {table};"}
        for table in TABLES
    ]
    _publish(server, "task.completed", [task | {"agentId": "sql-agent"} for task in tasks])
    call("train_agent", agentId="sql-agent")
    call("extract_patterns", agentId="sql-agent")
    server.configure("sql-agent", model=model)
    call("evaluate_agent", agentId="sql-agent", prompt="Write SQL that counts the parcels.")
    decision = {"decisionId": "1", "agentId": "sql-agent", "question": "Which database?", "chosen": "SQLite"}
    _publish(server, "decision.created", [decision])
    call("recall_decisions", query="Where do we keep our data?")


def _publish(server: Server, topic: str, events: list[dict]) -> None:
    server.post(f"/vitto-api/events/{topic}", events)
    server.settle(seconds=3600, pause=1)


if __name__ == "__main__":
    main()
