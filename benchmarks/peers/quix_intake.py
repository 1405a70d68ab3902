"""Quix Streams with Vitto's checks: validate, scrub, re-key by agent, drop repeats, count.

It uses Vitto's own pydantic model and scrubber, so those cost the same on both sides. The rest is Quix as it comes:
a repartition topic, RocksDB with a changelog, and a checkpoint every five seconds.

It does less than Vitto: no keyed hashes, no fate for each task, no pools, stored texts or plugins, no dead letters.
It does more in one way: it writes a Kafka record for each event, twice, where Vitto packs many events into one.

Prints its events per CPU-second, from its first event through its last checkpoint.
Arguments: SERVERS TOPIC EVENTS FOLDER
"""

import sys
import time
from pathlib import Path
from typing import Any

from quixstreams import Application, State

from vitto.formats.secrets import scrub
from vitto.schemas.events import TaskCompleted

QUIET = {"enable.metrics.push": False}


def main(servers: str, topic: str, events: int, folder: str) -> None:
    app = Application(
        broker_address=servers,
        consumer_group=Path(folder).name,
        state_dir=folder,
        auto_offset_reset="earliest",
        loglevel="ERROR",
        consumer_extra_config=QUIET,
        producer_extra_config=QUIET,
    )
    began, counted = 0.0, 0

    def clean(raw: bytes) -> dict[str, Any]:
        nonlocal began
        began = began or time.process_time()
        task = TaskCompleted.model_validate_json(raw)
        task.prompt, task.output = scrub(task.prompt), scrub(task.output)
        return task.model_dump(exclude_none=True)

    def count(task: dict[str, Any], state: State) -> None:
        nonlocal counted
        if state.exists(seen := f"task/{task['taskId']}"):
            return
        state.set(seen, True)
        state.set("count", state.get("count", 0) + 1)
        counted += 1
        if counted == events:
            app.stop()

    scrub("Compiles the patterns before the clock starts.")
    tasks = app.dataframe(app.topic(topic, value_deserializer="bytes"))
    tasks.apply(clean).group_by("agentId").update(count, stateful=True)
    app.run()
    print(counted / (time.process_time() - began))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
