"""One pass through the features. Each step works on what those before it have left."""

import json
from itertools import cycle, islice
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client

from benchmarks import load
from benchmarks.features.inputs import Inputs, write_lines, write_table
from benchmarks.features.stopwatch import Stopwatch
from tests.harness import LIFTED, Server, run_vitto
from vitto.client import Vitto
from vitto.projections.journal import GAP, write_position
from vitto.streams.topics import PARTITIONS

ASKED, CHANGED = 100, 25  # how often a read is timed, and a write
READS, TRAINING = "/ai-api/platform", "/vitto-api/training"


class Tour:
    """`bank` imports `size` examples, `maths` is sent as many tasks, and a team of a hundredth as many decides."""

    def __init__(self, server: Server, inputs: Inputs, size: int) -> None:
        self._server, self._inputs, self._size, self.watch = server, inputs, size, Stopwatch(server)
        self._team = [f"agent-{number}" for number in range(size // 100)]

    def take(self) -> None:
        for step in (
            *(self._import, self._publish, self._export, self._listen, self._recall, self._client, self._mcp),
            *(self._teach, self._review, self._explain, self._replay, self._erase),
        ):
            step()

    def _import(self) -> None:
        folder, size = self._server.folder, self._size
        self._server.configure("bank", specializations=["cards"])
        rows = [
            {"prompt": case.prompt, "output": case.output, "subject": f"customer-{number // 5}"}
            for number, case in enumerate(self._inputs.cases[:size])
        ]
        table = write_table(folder / "examples.csv", rows)
        self._command("vitto import, CSV", size, "import", table, "--agent", "bank")
        self._command("vitto import, the same again", size, "import", table, "--agent", "bank")

        problems = self._inputs.problems[: size // 20]
        parts = (f"## Case {n}\n\n{row['question']}\n\n{row['ground_truth']}\n" for n, row in enumerate(problems))
        (handbook := folder / "handbook.md").write_text("# Handbook\n\n" + "\n".join(parts), encoding="utf-8")
        self._command("vitto import, Markdown sections", len(problems), "import", handbook, "--agent", "tutor")

    def _publish(self) -> None:
        inputs, size = self._inputs, self._size
        tasks = map(json.loads, islice(load.stream(inputs.problems, 1, inputs.seed), size))
        self._publish_file("tasks of 1 KB", [task | {"agentId": "maths"} for task in tasks])

        self._server.configure("learner", policy=LIFTED | {"reviewQueueSize": size})
        tasks = [
            {"agentId": "learner", "taskId": str(number), "prompt": case.prompt, "output": case.output}
            | {"outcome": {"success": True, "score": 6 if number % 2 else 9}}  # a 6 goes to review
            for number, case in enumerate(inputs.cases[-size // 4 :])
        ]
        self._publish_file("tasks with the limits lifted", tasks)

        runs = islice(cycle(inputs.conversations), size // 25)
        self._publish_file("runs with tools", [run | {"agentId": "airline"} for run in runs])

        for agent_id, description in zip(self._team, reversed(inputs.sentences), strict=False):
            self._server.configure(agent_id, description=description)
        decisions = [
            {"decisionId": number, "agentId": agent_id, "question": case.prompt, "chosen": case.output}
            for number, (case, agent_id) in enumerate(zip(inputs.cases[: size // 2], cycle(self._team)))
        ]
        self._publish_file("decisions", decisions)
        skills = [
            {"skillId": number, "name": f"Fact {number}", "content": sentence, "tags": ["cards"]}
            for number, sentence in enumerate(inputs.sentences[: size // 10])
        ]
        self._publish_file("skills", skills)

    def _export(self) -> None:
        folder, corpus = self._server.folder, self._server.stats()["corpus"]
        self._command("vitto export, fine-tuning", self._size, "export", folder / "out.jsonl", "--agent", "bank")
        self._command("vitto export, CSV", corpus["active"], "export", folder / "out.csv")
        self._command("vitto export, skills", corpus["knowledge"], "export", folder / "out", "--format", "skills")
        self._command("vitto export, archive", self._items(), "export", folder / "out.gz")

    def _listen(self) -> None:
        told = self._server.get(f"{READS}/happenings", limit=1)["total"]
        from_the_start = {"Last-Event-ID": write_position((0,) * PARTITIONS)}

        def catch_up() -> None:
            with self._server.http.stream("GET", f"{TRAINING}/events", headers=from_the_start) as stream:
                lines = (line for line in stream.iter_lines() if line.startswith("data:") and GAP not in line)
                assert sum(1 for _ in islice(lines, told)) == told

        self.watch.each("SSE, catching up", range(3), lambda _: catch_up(), told)
        with self._server.http.stream("GET", f"{TRAINING}/events") as stream:
            lines = stream.iter_lines()

            def hear(prompt: str) -> None:
                item_id = self._server.teach(agentId="bank", prompt=prompt, output="Ask the branch.")["itemId"]
                next(line for line in lines if item_id in line)

            self._changes("teach an example, until SSE tells of it", hear)

    def _recall(self) -> None:
        server = self._server
        self._reads("recall_decisions", lambda q: server.post("/vitto-api/tools/recall_decisions", {"query": q}))
        self._reads("/memories?q=", lambda q: server.get(f"{READS}/memories", q=q, limit=20))
        self.watch.each("vitto context", self._inputs.prompts(3), lambda q: self._run("context", "bank", q))

    def _client(self) -> None:
        with Vitto("bank", self._server.url, timeout=60) as vitto:
            tasks = self._reads("Python client, start", vitto.start)
            assert not any(task.context.error for task in tasks)
        with Vitto("maths", self._server.url, max_queued=self._size) as vitto:

            def report() -> None:
                for number, row in zip(range(self._size), cycle(self._inputs.problems)):
                    vitto.publish("task.completed", taskId=number, prompt=row["question"], output=row["ground_truth"])
                assert vitto.flush(600)

            self.watch.once("Python client, reports until flushed", self._size, report)
            assert not vitto.lost

    def _mcp(self) -> None:
        client = Client(f"{self._server.url}/mcp")
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

            def call(tool: str, **arguments: str) -> None:
                assert not portal.call(client.call_tool, tool, arguments).is_error

            self._reads("MCP, get_context", lambda prompt: call("get_context", agentId="bank", prompt=prompt))
            self._changes(
                "MCP, report_task", lambda p: call("report_task", agentId="maths", taskId=p, prompt=p, output="Done.")
            )

    def _teach(self) -> None:
        server = self._server
        self._changes("teach knowledge", lambda lesson: server.teach(agentId="bank", instruction=lesson))
        self.watch.each(
            "teach, choosing among the agents",  # a refusal to choose is as much work
            self._inputs.prompts(CHANGED),
            lambda lesson: server.http.post(f"{TRAINING}/teach", json={"instruction": lesson}),
            server.stats()["agents"],
        )
        self._command("vitto train", server.get(f"{READS}/agents/learner")["corpus"]["active"], "train", "learner")

    def _review(self) -> None:
        server, route = self._server, f"{TRAINING}/review"
        ids = [item["id"] for item in server.all_of(f"{READS}/training/review", agentId="learner")]
        singles, rest = ids[:CHANGED], ids[CHANGED:][:1000]
        self._reads("review, a page of 20", lambda _: server.get(f"{READS}/training/review", limit=20))
        for decision in ("reject", "undo", "approve"):
            asked = {"decision": decision}
            self.watch.each(f"review, {decision} one", singles, lambda i, a=asked: server.post(f"{route}/{i}", a))
        for decision in ("approve", "undo"):
            asked = {"decision": decision, "ids": rest}
            reply = self.watch.once(f"review, {decision} many", len(rest), lambda a=asked: server.post(route, a))
            assert not reply["refused"]

    def _explain(self) -> None:
        server, tasks = self._server, range(self._size // 4)
        self.watch.each(
            "explain a task", tasks[:ASKED], lambda n: server.get(f"{READS}/agents/learner/tasks/{n}/story")
        )

    def _replay(self) -> None:
        events = self._server.get(f"{READS}/agents/learner")["tasks"]
        stricter = "replay", "--agent", "learner", "--policy", "acceptScore=9.5"
        self._command("vitto replay", events, *stricter)
        applied = json.loads(self._command("vitto replay --apply", events, *stricter, "--apply", "--json"))
        self._command("vitto replay --rollback", events, "replay", "--rollback", applied["replayId"])
        self._command("vitto verify", self._items(), "verify")

    def _erase(self) -> None:
        """The CPU time includes the rewriting of the state, which follows the first erasure."""
        server = self._server
        items = server.get(f"{READS}/training/examples", agentId="bank", source="imported", limit=CHANGED)["items"]
        self.watch.each("erase an item", items, lambda item: server.post(f"{TRAINING}/erase", {"itemId": item["id"]}))
        subjects = [f"customer-{number}" for number in range(CHANGED)]
        self.watch.each(
            "erase a subject", subjects, lambda name: server.post(f"{TRAINING}/erase", {"subject": name}), 5
        )
        self._command("vitto erase --delete-agent", self._size, "erase", "--delete-agent", "bank")

    def _items(self) -> int:
        return self._server.get(f"{READS}/training/examples", limit=1)["total"]

    def _reads(self, name: str, call: Any) -> list[Any]:
        return self.watch.each(name, self._inputs.prompts(ASKED), call)

    def _changes(self, name: str, call: Any) -> None:
        self.watch.each(name, self._inputs.prompts(CHANGED), call)

    def _publish_file(self, what: str, rows: list[dict[str, Any]]) -> None:
        """Until the worker is at rest, since the command waits for only so long."""
        file = write_lines(self._server.folder / "events.jsonl", rows)

        def publish() -> None:
            self._run("publish", file)
            self._server.settle(seconds=900)

        self.watch.once(f"vitto publish, {what}", len(rows), publish)

    def _command(self, name: str, rows: int, *arguments: object) -> str:
        return self.watch.once(name, rows, lambda: self._run(*arguments))

    def _run(self, *arguments: object) -> str:
        code, output, complaints = run_vitto(*arguments, "--url", self._server.url)
        assert code == 0, complaints or output
        return output
