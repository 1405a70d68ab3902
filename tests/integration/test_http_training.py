"""Teaching, configuring and asking for context."""

from concurrent.futures import ThreadPoolExecutor

from tests.integration.events import PROMPTS, task


def teach(server, agent, number=0, **fields):
    lesson = {"agentId": agent, "prompt": PROMPTS[number], "output": f"Lesson {number}.", **fields}
    return server.post("/vitto-api/training/teach", lesson)


def outputs(context):
    return [example["output"] for example in context["examples"]]


def test_what_is_taught_is_served_by_the_very_next_read(server, agent):
    for number, prompt in enumerate(PROMPTS):
        taught = teach(server, agent, number)
        assert (taught["targetAgent"], taught["type"], taught["corpusSize"]) == (agent, "example", number + 1)
        best = server.context(agent, prompt)["examples"][0]
        assert (best["id"], best["source"]) == (taught["itemId"], "taught")


def test_one_lesson_taught_by_many_at_once_is_one_item(server, agent):
    with ThreadPoolExecutor(6) as pool:
        ids = {taught["itemId"] for taught in pool.map(lambda _: teach(server, agent), range(6))}
    assert [item["id"] for item in server.examples(agentId=agent)] == list(ids)


def test_context_is_the_relevant_examples_as_items_and_as_messages(server, agent):
    server.publish("task.completed", *(task(agent, number) for number in range(4)))
    context = server.context(agent, "I forgot my password. How can I get a new one?")
    assert outputs(context) == ["This is answer 1."]
    asked, answered = context["messages"]
    assert (asked["role"], answered) == ("user", {"role": "assistant", "content": "This is answer 1."})
    assert asked["content"].endswith(PROMPTS[1])
    assert 0 < context["tokens"] <= 4000
    assert outputs(server.context(agent, PROMPTS[1], maxTokens=1)) == []
    assert outputs(server.context(agent, PROMPTS[1], k=0)) == []


def test_an_unknown_agent_has_an_empty_context(server, agent):
    empty = {name: [] for name in ("examples", "knowledge", "patterns", "memories", "messages")}
    assert server.context(agent, "Hello?") == empty | {"tokens": 0, "holdout": False}


def test_a_scope_is_served_its_own_examples_and_those_with_no_scope(server, agent):
    for scope in (None, "acme", "globex"):
        teach(server, agent, scope=scope, output=f"For {scope}.")
    assert outputs(server.context(agent, PROMPTS[0])) == ["For None."]
    served = outputs(server.context(agent, PROMPTS[0], scope="acme"))
    assert "For acme." in served
    assert "For globex." not in served
    assert outputs(server.context(agent, PROMPTS[0], scope="initech")) == ["For None."]


def test_a_put_merges_and_the_next_read_shows_it(server, agent):
    server.configure(agent, name="Ada", specializations=["SQL"], policy={"perHour": 3})
    changed = server.configure(agent, description="Writes queries.", policy={"per_day": 4})
    assert changed == server.get(f"/ai-api/platform/agents/{agent}")
    assert (changed["name"], changed["description"], changed["specializations"]) == ("Ada", "Writes queries.", ["SQL"])
    assert [changed["policy"][key] for key in ("perHour", "perDay", "acceptScore")] == [3, 4, 7]


def test_an_agent_that_is_switched_off_learns_nothing_and_says_why(server, agent):
    server.configure(agent, selfLearningEnabled=False)
    server.publish("task.completed", task(agent))
    assert server.fate(agent, "t0")["reason"] == "disabled"
    assert [blocker["reason"] for blocker in server.get(f"/ai-api/platform/agents/{agent}")["blockedBy"]] == [
        "disabled"
    ]


def test_raising_a_limit_lets_a_waiting_candidate_through(server, agent):
    server.configure(agent, policy={"perHour": 0})
    server.publish("task.completed", task(agent))
    assert server.fate(agent, "t0")["reason"] == "rate"
    server.configure(agent, policy={"perHour": 1})
    server.settle()
    assert server.served(agent) == {"t0"}
