"""How long callers wait over HTTP, MCP and the command line, with no model, on a small corpus and a large one."""

import argparse
import asyncio
import csv
import random
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from mcp import Client

from tests.harness import LIFTED, Server, produce, run_vitto

ASKED, AGENTS = 200, 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/")
    with (parser.parse_args().data / "banking77/train.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    random.Random(1).shuffle(rows)
    prompts = (f"{rows[number % len(rows)]['text']} ({number})" for number in count())
    for size in (100, 10_000):
        with TemporaryDirectory() as folder, Server(folder) as server:
            print(f"\n{size:,} tasks and as many decisions, {size // 10:,} skills{'p50 ms':>22}{'p99 ms':>8}")
            _fill(server, rows[:size])
            _measure(server, prompts)


def _fill(server: Server, rows: list[dict[str, str]]) -> None:
    server.configure("bank", policy=LIFTED | {"poolSize": len(rows)}, specializations=["cards"])
    for number in range(AGENTS):
        server.configure(f"agent-{number}", description=rows[number]["text"])
    events = [{"agentId": "bank", "prompt": row["text"], "output": row["category"]} for row in rows]
    tasks = [event | {"taskId": n, "outcome": {"success": True}} for n, event in enumerate(events)]
    decisions = [
        {"decisionId": n, "agentId": f"agent-{n % AGENTS}", "question": event["prompt"], "chosen": event["output"]}
        for n, event in enumerate(events)
    ]
    skills = [
        {"skillId": n, "name": e["output"], "content": e["prompt"], "tags": ["cards"]} for n, e in enumerate(events)
    ]
    for topic, batch in [("task.completed", tasks), ("decision.created", decisions), ("skill.extracted", skills[::10])]:
        began = time.monotonic()
        produce(server.kafka, topic, batch)
        server.settle(seconds=900, pause=0.2)
        print(f"  {topic}: {len(batch) / (time.monotonic() - began):,.0f} a second, until at rest", flush=True)


def _measure(server: Server, prompts: Iterator[str]) -> None:
    def report(name: str, ask: Callable[[str], object], times: int = ASKED) -> None:
        waits = []
        for _ in range(times):
            prompt, began = next(prompts), time.perf_counter()
            ask(prompt)
            waits.append(1000 * (time.perf_counter() - began))
        cuts = quantiles(waits, n=100, method="inclusive")
        print(f"  {name:54}{cuts[49]:8.1f}{cuts[98]:8.1f}", flush=True)

    def over_mcp(prompt: str) -> None:
        assert not runner.run(client.call_tool("get_context", {"agentId": "bank", "prompt": prompt})).is_error

    report("context", lambda prompt: server.context("bank", prompt))
    with asyncio.Runner() as runner:
        client = runner.run(_connected(server, done := asyncio.Event()))
        report("context over MCP", over_mcp)
        done.set()
    report("context on the command line", lambda prompt: run_vitto("context", "bank", prompt, "--url", server.url), 10)
    report("recall_decisions", lambda prompt: server.post("/vitto-api/tools/recall_decisions", {"query": prompt}))
    report("memories?q=", lambda prompt: server.get("/ai-api/platform/memories", q=prompt, limit=20))
    report("teach", lambda prompt: server.teach(agentId="bank", instruction=prompt))
    teach = "/vitto-api/training/teach"
    report(f"teach, choosing among {AGENTS + 1} agents", lambda p: server.http.post(teach, json={"instruction": p}), 50)
    began = time.monotonic()
    trained = server.post("/vitto-api/training/train/bank", {})
    print(f"  train: {trained['totalCount']:,} examples in {time.monotonic() - began:.1f} s")


async def _connected(server: Server, done: asyncio.Event) -> Client:
    """The client must be opened and closed by one task."""
    opened = asyncio.Future[Client]()

    async def hold() -> None:
        async with Client(f"{server.url}/mcp") as client:
            opened.set_result(client)
            await done.wait()

    holding = asyncio.create_task(hold())
    await asyncio.wait([opened, holding], return_when=asyncio.FIRST_COMPLETED)
    return opened.result()


if __name__ == "__main__":
    main()
