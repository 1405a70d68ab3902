"""The floor for a Python consumer: fetch, validate with pydantic, and count in a dict. It writes nothing.

Prints its events per CPU-second, from its first fetch to its last.  Arguments: SERVERS TOPIC EVENTS
"""

import sys
import time
from collections import Counter

import uvloop
from aiokafka import AIOKafkaConsumer

from benchmarks.peers.plain_task import Task


async def main(servers: str, topic: str, events: int) -> None:
    counts = Counter[str]()
    async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
        began = time.process_time()
        while counts.total() < events:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                counts.update(Task.model_validate_json(record.value).agentId for record in records)
        print(counts.total() / (time.process_time() - began))


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
