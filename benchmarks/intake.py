"""Events per CPU-second, from `task.completed` to updated tables, beside Quix Streams, Faust and bare aiokafka.

Each program in `benchmarks/peers/` says what it does more or less than Vitto.
"""

import argparse
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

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
    parser.add_argument("--events", type=int, default=300_000, help="for Vitto, in each phase with the pools full")
    parser.add_argument("--peer-events", type=int, default=100_000)
    parser.add_argument("--peer-runs", type=int, default=2, help="a peer's best run counts")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    parser.add_argument("--one-worker", action="store_true", help="leave out the phase with two workers")
    options = parser.parse_args()
    rows = load.questions(options.data)
    tasks = load.stream(rows, options.agents)

    with TemporaryDirectory() as name, built_in_broker(Path(name, "kafka"), free_port_pair()) as servers:
        print(f"{'':32}{'events/CPU-s':>13}{'/Quix':>7}{'events/s':>10}{'MB':>6}{'served':>8}{'waiting':>9}")
        quix = None
        if not options.alone:
            create_topic(servers, PEERS_TOPIC, partitions=4)
            produce(servers, PEERS_TOPIC, islice(load.stream(rows, options.agents), options.peer_events))
            quix = _peers(servers, options.peer_events, options.peer_runs, Path(name))
        with Server(Path(name, "first"), kafka=servers) as first:
            _phase("Vitto, from empty", [first], islice(tasks, TO_FILL_A_POOL * options.agents), quix)
            one = _phase("Vitto, pools full", [first], islice(tasks, options.events), quix)
            if not options.one_worker:
                with Server(Path(name, "second"), kafka=servers) as second:
                    eventually(lambda: _workers_with_partitions(servers) == 2)
                    two = _phase("Vitto, pools full, two workers", [first, second], islice(tasks, options.events), quix)
                print(
                    f"\nTwo workers over one, on {psutil.cpu_count()} cores that also run Kafka: "
                    f"{two.per_second / one.per_second:.2f} a second, "
                    f"{two.per_cpu_second / one.per_cpu_second:.2f} a CPU-second"
                )
    if quix:
        print(f"Pools full, over Quix: {verdict.at_least(one.per_cpu_second / quix, 2)}")


def _peers(servers: str, events: int, runs: int, folder: Path) -> float:
    """Prints a row for each peer, and returns Quix's rate."""
    rates = {}
    for title, (peer, program) in PEERS.items():
        rates[title] = max(
            environments.run(peer, program, servers, PEERS_TOPIC, events, folder / f"{peer}-{run}")
            for run in range(runs)
        )
        print(f"{title:32}{rates[title]:13,.0f}{rates[title] / rates[QUIX]:7.2f}", flush=True)
    return rates[QUIX]


def _phase(title: str, workers: list[Server], tasks: Iterable[bytes], quix: float | None) -> Rates:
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

    ratio = f"{rates.per_cpu_second / quix:.2f}" if quix else ""
    megabytes, corpus = sum(process.memory_info().rss for process in processes) >> 20, stats["corpus"]
    print(
        f"{title:32}{rates.per_cpu_second:13,.0f}{ratio:>7}{rates.per_second:10,.0f}"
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
