"""Two workers on one Kafka."""

import pytest

from tests.harness import Server, admin, eventually, produce
from tests.integration.events import PROMPTS, task


def inbox_shares(server):
    client = admin(server.kafka)
    members = client.describe_consumer_groups(["vitto"])["vitto"].result(30).members
    return [{tp.partition for tp in m.assignment.topic_partitions if tp.topic == "vitto.inbox"} for m in members]


@pytest.fixture
def second(server, tmp_path):
    with Server(tmp_path, server.kafka) as worker:
        eventually(lambda: len(shares := inbox_shares(server)) == 2 and all(shares))
        yield worker


def many_agents(agent):
    """Enough of them to fall in both workers' partitions."""
    return [f"{agent}-{number}" for number in range(24)]


def test_two_workers_share_the_partitions_and_each_reads_what_the_other_wrote(server, second, agent):
    one, other = inbox_shares(server)
    assert sorted([*one, *other]) == list(range(8))
    for name in many_agents(agent):
        server.publish("task.completed", task(name))
        assert second.fate(name, "t0")["status"] == "active"
        taught = second.post("/vitto-api/training/teach", {"agentId": name, "prompt": PROMPTS[1], "output": "Ask us."})
        context = server.context(name, PROMPTS[1])
        assert context["examples"][0]["id"] == taught["itemId"]
        assert second.context(name, PROMPTS[1]) == context
    assert second.settle() == server.settle()
    assert second.examples() == server.examples()


def test_a_worker_takes_over_from_one_that_is_killed(server, second, agent):
    names, received = many_agents(agent), server.settle()["events"]["received"]
    produce(server.kafka, "task.completed", [task(name, 0) for name in names])
    second.kill()
    produce(server.kafka, "task.completed", [task(name, 1) for name in names])
    assert server.settle()["events"]["received"] == received + 2 * len(names)
    assert [server.served(name) for name in names] == [{"t0", "t1"}] * len(names)
    assert eventually(lambda: inbox_shares(server) == [set(range(8))])
