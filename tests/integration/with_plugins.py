"""The command line, with plugins that misbehave on request, and a clock that a test can set back a day.

The files `yesterday` and `mended` in the working folder are the switches.
"""

import time
from dataclasses import replace
from pathlib import Path

from vitto import server
from vitto.cli.main import main
from vitto.plugins import Plugin, Skip, tool
from vitto.streams.kafka import KafkaLog


class Fragile(Plugin):
    id, priority = "fragile", 1

    async def on_task_completed(self, task, agent):
        if task.type == "blocks":
            time.sleep(7)
        elif task.type == "raises" and not Path("mended").exists():
            raise ValueError("no good")
        return Skip("empty") if task.type == "raises" else None

    async def on_memory_admission(self, item):
        if "fragile" in (item.content or ""):
            raise ValueError("no good")


class Witness(Plugin):
    id = "witness"

    async def on_init(self):
        self.seen = ["init"]

    async def on_destroy(self):
        Path("destroyed").touch()

    async def on_decision_logged(self, decision, agent):
        self.seen.append(f"decision {agent.id}")

    async def on_skill_extracted(self, skill, agent):
        self.seen.append(f"skill {skill.author}")

    async def on_before_context_assembly(self, brief):
        return replace(brief, prompt=brief.prompt.replace("PW?", "How do I reset my password?"))

    async def on_before_response(self, brief, items):
        return [item for item in items if item.topic != "hidden"]

    async def on_after_response(self, brief, context):
        self.seen.append(f"served {brief.agent_id} {len(context.examples)}")

    @tool()
    async def witnessed(self) -> list[str]:
        return self.seen


if __name__ == "__main__":
    installed, now = server.installed, KafkaLog.now
    server.installed = lambda: [*installed(), Fragile(), Witness()]
    KafkaLog.now = lambda log: now(log) - 86_400_000 * Path("yesterday").exists()
    main()
