"""Streams a small sample through the real pipeline, and tells what came of it."""

import asyncio
import json
import socket
from pathlib import Path
from tempfile import TemporaryDirectory

from vitto import server
from vitto.cli import show
from vitto.cli.publish import Publisher
from vitto.cli.remote import Remote
from vitto.formats.secrets import PLACEHOLDERS
from vitto.settings import Settings
from vitto.streams.ports import free_port_pair

SAMPLE = Path(__file__).with_name("demo.jsonl")
AGENT, QUESTION = "sql-agent", "Which five products brought in the most revenue last month?"
LESSONS = [f"/teach {AGENT} Show amounts in {currency}, with two decimals." for currency in ("dollars", "euros")]


def run(port: int, keep_serving: bool) -> None:
    async def when_ready(url: str) -> None:
        await asyncio.to_thread(_tell, Remote(url))
        if keep_serving:
            show.line(f"\nThe Training Center is at {url}", "bold")
            show.line("Ctrl-C stops it and deletes the folder. In another terminal, try:")
            show.line(f"  vitto stats --url {url}")
            show.line(f"  vitto context support-agent 'I was billed two times' --url {url}")
            show.line(f"  curl {url}/ai-api/platform/training/examples?status=active")
            await asyncio.Future()

    with TemporaryDirectory(prefix="vitto-demo-") as folder:
        show.line(f"Starting Kafka and Vitto in {folder} …")
        settings = Settings(data_dir=Path(folder), kafka_port=free_port_pair())
        server.serve(settings, port=port if keep_serving and _is_free(port) else 0, when_ready=when_ready)


def _tell(remote: Remote) -> None:
    publisher = Publisher(remote, topic=None, wait=True)
    publisher.add(SAMPLE)
    publisher.flush()
    show.line(f"Published {publisher.summary.accepted} events.")

    sample = map(json.loads, SAMPLE.read_text(encoding="utf-8").splitlines())
    tasks = dict.fromkeys((event["agentId"], event["taskId"]) for event in sample if "taskId" in event)
    fates = {task: remote.call("GET", "/ai-api/platform/agents/{}/tasks/{}".format(*task)) for task in tasks}
    for title, statuses in [
        ("Learned", {"active"}),
        ("Held back", {"review", "candidate"}),
        ("Refused", {"skipped", "rejected", "retired"}),
    ]:
        show.line(f"\n{title}", "bold")
        rows = [
            (*task, f["reason"] or f["status"], f["detail"]) for task, f in fates.items() if f["status"] in statuses
        ]
        show.table(["Agent", "Task", "Fate", "Why"], rows)

    show.line("\nStored without their secrets", "bold")
    served = {"status": "active", "kind": "example"}
    for item in remote.call("GET", "/ai-api/platform/training/examples", params=served)["items"]:
        if any(placeholder in item["prompt"] for placeholder in PLACEHOLDERS):
            show.line(f"{item['taskId']}: {item['prompt']}")

    repeated = remote.call("GET", "/ai-api/platform/stats")["events"]["repeated"]
    show.line(f"\nEvents that came twice and counted once: {repeated}")
    show.line("\nTaught in plain words", "bold")
    for lesson in LESSONS:
        show.line(f"{lesson}\n  {remote.tool('teach_agent', {'instruction': lesson})['summary']}")

    show.line(f"\nContext for {AGENT}: {QUESTION}", "bold")
    show.context(
        remote.call("POST", "/vitto-api/training/context", json={"agentId": AGENT, "prompt": QUESTION, "k": 2})
    )


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0
