"""What Vitto stores holds no secret, whichever way the secret came."""

from tests.harness import admin, eventually, produce, read_topic
from tests.integration.events import PROMPTS, decision, failed_task, outcome, skill, task

SECRETS = ["Tr0ub4dor-3", "grace.hopper@example.org", "4111 1111 1111 1111", "ghp_" + "a1B2c3D4e5F6" * 3]
LEAK = "Use postgres://app:{}@db.internal/shop, write to {}, pay by {} and push with {} now.".format(*SECRETS)


def leaky_events(agent):
    talk = [{"role": "user", "content": f"{PROMPTS[1] * 20} {LEAK}"}, {"role": "assistant", "content": LEAK}]
    return {
        "task.completed": [
            task(agent, 0, output=f"{agent} {LEAK}", topic=SECRETS[1], subject=SECRETS[1]),
            task(agent, 1, prompt=None, output=None, messages=talk),
            failed_task(agent, 2, output=LEAK, time=1),
        ],
        "decision.created": [decision(agent, reasoning=LEAK, options=[LEAK], subject=SECRETS[1])],
        "skill.extracted": [skill(agent, content=LEAK, description=LEAK)],
        "outcome.reported": [outcome(agent, 2, correction=LEAK)],
    }


def leaked(stored):
    return [secret for secret in SECRETS if secret.encode() in stored]


def contents(server, topic):
    return b"".join((record.key() or b"") + (record.value() or b"") for record in read_topic(server.kafka, topic))


def test_a_secret_reaches_neither_our_topics_nor_the_state_folder_nor_the_log(server, agent):
    for topic, events in leaky_events(agent).items():
        produce(server.kafka, topic, [*events, {"broken": LEAK}])
        server.settle()
    server.post("/vitto-api/training/teach", {"agentId": agent, "prompt": LEAK, "output": LEAK})
    server.configure(agent, description=LEAK, systemPrompt=f"The end of {agent}. {LEAK}")
    assert {"t0", "t2"} <= server.served(agent)

    client = admin(server.kafka)
    ours = {name: contents(server, name) for name in client.list_topics(timeout=30).topics if name.startswith("vitto.")}
    assert b"db.internal" in ours["vitto.content"]
    assert b"db.internal" in ours["vitto.dead-letters"]
    assert {name: leaked(stored) for name, stored in ours.items() if leaked(stored)} == {}

    def saved():
        stored = b"".join(path.read_bytes() for path in (server.data / "state").glob("state.sqlite*"))
        return f"The end of {agent}".encode() in stored

    eventually(saved, pause=0.25)
    files = [server.log, *filter(lambda path: path.is_file(), (server.data / "state").rglob("*"))]
    assert [path for path in files if leaked(path.read_bytes())] == []


def test_a_secret_posted_over_http_never_reaches_kafka(server, agent):
    for topic, events in leaky_events(agent).items():
        server.publish(topic, *events)
        values = [record.value() or b"" for record in read_topic(server.kafka, topic)]
        mine = [value for value in values if agent.encode() in value]
        assert (len(mine), leaked(b"".join(mine))) == (len(events), [])
