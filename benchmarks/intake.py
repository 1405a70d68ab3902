"""Events per CPU-second, from `task.completed` to updated tables, beside Quix Streams, Faust and bare aiokafka.

Each program in `benchmarks/peers/` says what it does more or less than Vitto.
"""

import argparse
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

import psutil
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from benchmarks import load
from benchmarks.peers import environments, verdict
from tests.harness import Server, admin, create_topic, eventually, produce
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair

TO_FILL_A_POOL = 2500  # two in three succeed, and a pool holds 1,500
TOPIC, PEERS_TOPIC = "task.completed", "peers.tasks"
QUIX = "Quix Streams, the same checks"
PEERS = {
    QUIX: ("quix", "quix_intake"),
    "textbook Faust counter": ("faust", "faust_counter"),
    "bare aiokafka and pydantic": ("aiokafka", "aiokafka_counter"),
}


class Rates(NamedTuple):
    per_cpu_second: float
    per_second: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--agents", type=int, default=200, help=f"{TO_FILL_A_POOL:,} tasks for each fill the pools")
    parser.add_argument("--events", type=int, default=200_000, help="for Vitto, in each round with the pools full")
    parser.add_argument("--peer-events", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5, help="in which Quix and Vitto take turns")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    parser.add_argument("--one-worker", action="store_true", help="leave out the phase with two workers")
    options = parser.parse_args()
    rows = load.questions(options.data)
    tasks = load.stream(rows, options.agents)

    with TemporaryDirectory() as name, built_in_broker(Path(name, "kafka"), free_port_pair()) as servers:
        print(f"{'':32}{'events/CPU-s':>13}{'events/s':>10}{'MB':>6}{'served':>8}{'waiting':>9}")
        create_topic(servers, PEERS_TOPIC, partitions=4)
        produce(servers, PEERS_TOPIC, islice(load.stream(rows, options.agents), options.peer_events))

        def peer(title: str) -> float:
            folder = Path(name, uuid4().hex)
            rate = environments.run(*PEERS[title], servers, PEERS_TOPIC, options.peer_events, folder)
            print(f"{title:32}{rate:13,.0f}", flush=True)
            return rate

        with Server(Path(name, "first"), kafka=servers) as first:
            _phase("Vitto, from empty", [first], islice(tasks, TO_FILL_A_POOL * options.agents))
            ratios = []
            for _ in range(options.rounds):  # a shared machine's speed drifts, so only neighbours in time compare
                quix = None if options.alone else peer(QUIX)
                one = _phase("Vitto, pools full", [first], islice(tasks, options.events))
                ratios += [one.per_cpu_second / quix] if quix else []
            if not options.one_worker:
                with Server(Path(name, "second"), kafka=servers) as second:
                    eventually(lambda: _workers_with_partitions(servers) == 2)
                    two = _phase("Vitto, pools full, two workers", [first, second], islice(tasks, options.events))
                print(
                    f"  over the last round, on {psutil.cpu_count()} cores that also run Kafka: "
                    f"{two.per_second / one.per_second:.2f} a second, "
                    f"{two.per_cpu_second / one.per_cpu_second:.2f} a CPU-second"
                )
        if ratios:
            for title in list(PEERS)[1:]:
                peer(title)
            print(f"\nPools full, over Quix, in each round: {', '.join(f'{ratio:.2f}' for ratio in ratios)}")
            print(f"The median: {verdict.at_least(median(ratios), 2)}")


def _phase(title: str, workers: list[Server], tasks: Iterable[bytes]) -> Rates:
    """From idle workers to the end of all their work: embedding, indexing and answering us included."""
    before = [worker.settle(1800, 0.25) for worker in workers][-1]["events"]["received"]
    events, release = load.backlog(workers[0].kafka, tasks)
    client, processes = admin(workers[0].kafka), [psutil.Process(worker.process.pid) for worker in workers]
    began, cpu_before = time.monotonic(), _cpu(processes)
    release()
    eventually(lambda: _has_read_all(client), 1800, 0.25)
    stats = [worker.settle(1800, 0.25) for worker in workers][-1]
    rates = Rates(events / (_cpu(processes) - cpu_before), events / (time.monotonic() - began))
    assert stats["events"] == {"received": before + events, "repeated": 0, "invalid": 0}, stats

    megabytes, corpus = sum(process.memory_info().rss for process in processes) >> 20, stats["corpus"]
    print(
        f"{title:32}{rates.per_cpu_second:13,.0f}{rates.per_second:10,.0f}"
        f"{megabytes:6}{corpus['active']:8,}{corpus['candidates']:9,}",
        flush=True,
    )
    return rates


def _has_read_all(client: AdminClient) -> bool:
    """Kafka is asked, and not a worker, whose answers would count as its work."""
    partitions = [TopicPartition(TOPIC, number) for number in client.list_topics(TOPIC, 30).topics[TOPIC].partitions]
    ends = client.list_offsets({partition: OffsetSpec.latest() for partition in partitions})
    done = client.list_consumer_group_offsets([ConsumerGroupTopicPartitions("vitto", partitions)])["vitto"].result(30)
    return all(each.offset >= ends[each].result(30).offset for each in done.topic_partitions)


def _cpu(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _workers_with_partitions(servers: str) -> int:
    client = admin(servers)
    members = client.describe_consumer_groups(["vitto"])["vitto"].result(30).members
    return sum(bool(member.assignment.topic_partitions) for member in members)


if __name__ == "__main__":
    main()
