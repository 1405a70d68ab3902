"""The textbook Faust program: validate each task, and count it in a table.

Prints its events per CPU-second, from its first event to its last.  Arguments: SERVERS TOPIC EVENTS FOLDER
"""

import asyncio
import os
import sys
import time
from pathlib import Path
from typing import Any

import faust
import uvloop

from benchmarks.peers.plain_task import Task


async def main(servers: str, topic: str, events: int, folder: str) -> None:
    app = faust.App(
        Path(folder).name, broker=f"kafka://{servers}", datadir=folder, web_enabled=False, value_serializer="raw"
    )
    counts = app.Table("counts", default=int, partitions=4)
    began = asyncio.Future[float]()
    done = asyncio.Event()

    @app.agent(app.topic(topic))
    async def count(stream: Any) -> None:
        async for number, raw in stream.enumerate(1):
            if number == 1:
                began.set_result(time.process_time())
            counts[Task.model_validate_json(raw).agentId] += 1
            if number == events:
                done.set()
                await asyncio.Future()

    await app.start()
    await done.wait()
    await app.producer.flush()
    print(events / (time.process_time() - began.result()), flush=True)
    os._exit(0)


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]))
