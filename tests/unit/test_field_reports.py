"""Faults that users of similar products have met."""

import pytest

from tests.events import (
    AGENT,
    DECISIONS,
    NO_LIMITS,
    OUTCOMES,
    SKILLS,
    TASKS,
    call,
    conversation,
    decision,
    fate,
    numbers,
    outcome,
    question,
    said,
    served,
    skill,
    task,
    tasks,
)
from vitto.plugins import Plugin
from vitto.schemas.requests import PageQuery

NOTHING = [
    *("", " \n\t", "\u200b", ":", ".", "...", "```\n```", "Thought process:", "Solution:", "**Answer:**"),
    *("Let's solve this step by step.", "Let’s solve this problem step by step:", "Sure! Let me think step-by-step."),
    *("__REDACTED__", "redacted-by-litellm", "[REDACTED]", "<masked>", "sk-" + "a1B2c3D4e5F6g7H8"),
]
SOMETHING = ["0", "No", "是", "-1", "Answer: 4", "Let's solve this step by step. 2 + 2 = 4", "The name was redacted."]


def test_an_output_that_says_nothing_is_not_learned_and_takes_no_place(vitto):
    vitto.publish(TASKS, *(task(number, output=output, score=10) for number, output in enumerate(NOTHING)))
    fates = {output: fate(vitto, number) for number, output in enumerate(NOTHING)}
    assert fates == dict.fromkeys(NOTHING, ("skipped", "empty"))
    assert (vitto.agent(AGENT).rate.day, vitto.log.content) == (0, [])


@pytest.mark.parametrize("prompt", ["__REDACTED__", "redacted-by-litellm"])
def test_an_answer_to_a_hidden_prompt_is_not_learned(vitto, prompt):
    vitto.publish(TASKS, task(prompt=prompt))
    assert fate(vitto) == ("skipped", "empty")


def test_a_short_output_that_says_something_is_learned(vitto):
    vitto.publish(TASKS, *(task(number, output=output) for number, output in enumerate(SOMETHING)))
    assert {item.output for item in vitto.examples(status="active")} == set(SOMETHING)


@pytest.mark.parametrize(("score", "status", "places"), [(9, "active", 1), (6, "review", 1), (None, "candidate", 0)])
@pytest.mark.parametrize("second_id", ["t0", "t1"], ids=["delivered twice", "an equal task"])
def test_a_repeat_gives_one_verdict_one_item_and_one_queue_entry(vitto, second_id, score, status, places):
    batch = task(score=score), task(score=score, taskId=second_id)
    vitto.publish(TASKS, *batch)
    vitto.publish(TASKS, *batch, task(score=score, taskId="t2"))
    assert [item.status for item in vitto.examples()] == [status]
    assert vitto.agent(AGENT).rate.day == places


@pytest.mark.parametrize(
    ("odd", "kept"),
    [
        ("<|endoftext|>", "<|endoftext|>"),
        ("[SEP] [CLS]", "[SEP] [CLS]"),
        ("\0", "\0"),
        ("\ud83d", "\ufffd"),
        ("\udc00\ud83d", "\ufffd\ufffd"),
        ("😀\u2028\x1b", "😀\u2028\x1b"),
    ],
    ids=ascii,
)
def test_special_tokens_lone_surrogates_and_nul_are_handled_like_other_text(vitto, odd, kept):
    prompt = f"Why does {odd} break my parser?"
    ids = {"taskId": f"t{odd}", "scope": f"s{odd}", "topic": odd}
    vitto.publish(TASKS, task(prompt=prompt, output=f"Escape {odd} first.", **ids))
    vitto.publish(TASKS, conversation(said("user", f"Hi {odd}"), said("ai", f"Ho {odd}"), agentId=f"a{odd}"))
    vitto.publish(DECISIONS, decision(reasoning=odd))
    vitto.publish(SKILLS, skill(content=odd))
    vitto.teach(AGENT, f"My parser breaks on {odd}, and then hangs for hours.", f"Strip {odd} out.")
    vitto.restart(rebuild=True)

    assert vitto.dead_letters == []
    outputs = {example.output for example in vitto.context(AGENT, prompt, scope=f"s{kept}").examples}
    assert outputs == {f"Escape {kept} first.", f"Strip {kept} out."}
    assert len(vitto.examples(q=kept, status="active", kind="example")) == 3
    assert [item.kind for item in vitto.examples(q=kept, status="active")].count("knowledge") == 1
    assert vitto.fate(AGENT, f"t{kept}", f"s{kept}").status == "active"


@pytest.mark.parametrize(
    "image",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,PIXELS"}},
        {"type": "image", "source": {"type": "base64", "data": "PIXELS"}},
        {"type": "input_image", "image_url": "data:image/png;base64,PIXELS"},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "PIXELS"}},
        {"inline_data": {"mime_type": "image/png", "data": "PIXELS"}},
    ],
)
def test_the_text_parts_of_a_message_are_kept_and_an_attachments_bytes_are_not(vitto, image):
    parts = [{"type": "text", "text": "What bird is this?"}, image, {"type": "text", "text": "I saw it in May."}]
    vitto.publish(TASKS, conversation(said("user", parts), said("assistant", [{"type": "text", "text": "A wren."}])))
    (item,) = vitto.examples(status="active")
    first, _, last = item.prompt.splitlines()
    assert (first, last, item.output) == ("What bird is this?", "I saw it in May.", "A wren.")
    assert "PIXELS" not in item.prompt


def test_tool_calls_beside_null_content_are_kept(vitto):
    calls = [call("c1", "weather", city="Oslo"), call("c2", "weather", city="Rome")]
    results = [said("tool", "snow", tool_call_id="c1"), said("tool", "sun", tool_call_id="c2")]
    steps = [said("assistant", None, tool_calls=calls), *results]
    vitto.publish(TASKS, conversation(said("user", "Oslo or Rome?"), *steps, said("assistant", "Rome.")))
    assert vitto.context(AGENT, "Oslo or Rome?").messages[1:] == [*steps, said("assistant", "Rome.")]


def test_a_task_whose_answer_is_a_tool_call_keeps_it(vitto):
    answer = said("assistant", None, tool_calls=[call("c1", "book", city="Oslo")])
    vitto.publish(TASKS, conversation(said("user", "Book Oslo."), answer))
    assert [item.output for item in vitto.examples(status="active")] == ['book({"city": "Oslo"})']


class Witness(Plugin):
    """Fails on every event, so that each is also a dead letter."""

    id = "witness"

    def __init__(self):
        self.seen = []

    async def on_task_completed(self, event, agent):
        self.seen.append(repr(event))
        raise ValueError(event)

    on_decision_logged = on_skill_extracted = on_task_completed


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("sk-proj-" + "a1B2c3D4e5F6g7H8i9J0", "a1B2c3D4e5F6g7H8i9J0"),
        ("AKIA" + "IOSFODNN7EXAMPLE", "IOSFODNN7EXAMPLE"),
        ("postgres://app:" + "tr0ub4dor3x@db/shop", "tr0ub4dor3x"),
        ("ann.lindqvist@example.com", "lindqvist"),
        ("4111 1111 " + "1111 1111", "4111 1111"),
    ],
)
def test_a_secret_is_never_stored_served_or_shown_to_a_plugin(start, text, secret):
    witness = Witness()
    vitto = start(plugins=[witness])
    prompt = f"Why is {text} refused?"
    lookup = said("assistant", None, tool_calls=[call("c1", "check", value=text)])
    chat = said("user", [f"Check {text}"]), lookup, said("tool", text, tool_call_id="c1"), said("ai", f"Not {text}")
    vitto.publish(
        TASKS,
        task(0, prompt=prompt, output=f"Replace {text} now.", topic=text, subject=text, type=text),
        task(1, prompt=f"Paint {text} blue.", success=False),
        task(2, prompt=f"{'Sing. ' * 330}{text} {'Dance. ' * 900}"),
        conversation(*chat, number=3),
        task(4, prompt=prompt, taskId=None),
        f"not JSON {text}".encode(),
    )
    vitto.publish(OUTCOMES, outcome(1, correction=text))
    vitto.publish(DECISIONS, decision(question=text, chosen=text, reasoning=text, options=[{"a": text}], tags=[text]))
    vitto.publish(SKILLS, skill(name=text, content=text, description=text, tags=[text]))
    taught = vitto.teach(AGENT, f"How often is {text} changed?", f"Rotate {text} today.", topic=text)
    agent = vitto.configure(AGENT, description=text, systemPrompt=text, specializations=[text])
    context = vitto.context(AGENT, prompt)
    vitto.restart()

    assert (numbers(vitto), len(witness.seen), len(vitto.dead_letters)) == ([0, 1, 2, 3], 7, 9)
    files = [path for path in vitto.state_folder.rglob("*") if path.is_file()]
    places = {
        "ledger": b"".join(vitto.log.ledger),
        "content": b"".join(key + value for key, value in vitto.log.content),
        "state": b"".join(path.read_bytes().strip(b"\0") for path in files),
        "plugins": repr(witness.seen).encode(),
        "dead letters": repr(vitto.dead_letters).encode(),
        "answers": repr([vitto.examples(), context, taught, agent]).encode(),
    }
    assert [place for place, data in places.items() if secret.encode() in data] == []
    assert [place for place, data in places.items() if b"refused?" not in data] == ["ledger"]


def test_tenants_that_share_an_agent_never_see_each_others_items(vitto):
    tenants = ["acme", "Acme", "acme/eu", "null"]
    for scope in tenants:
        vitto.publish(TASKS, task(0, scope=scope, output=f"For {scope}"), task(1, scope=scope, score=6))
        vitto.teach(AGENT, "Explain why a volcano erupts.", f"From {scope}", scope=scope)
    vitto.publish(TASKS, task(0, output="Whose?"), task(0, agentId="writer", scope="globex"))

    for scope in tenants:
        context = vitto.context(AGENT, question(0), scope=scope, k=100)
        assert {example.output for example in context.examples} == {f"For {scope}", f"From {scope}"}
        assert [item.scope for item in vitto.examples(scope=scope, q="explain")] == [scope] * 3
        (agent,) = vitto.run(vitto.operations.queries.agents(PageQuery(scope=scope))).items
        assert (agent.agent_id, agent.corpus.active, agent.corpus.review) == (AGENT, 2, 1)
    assert served(vitto, question(0)) == served(vitto, question(0), scope="globex") == []


def test_context_stays_inside_max_tokens_while_the_corpus_grows_for_a_year(start):
    vitto = start(policy=NO_LIMITS | {"duplicateThreshold": 1})
    fillers = ["word ", "字", "x[0]=1;", "😀a"]
    for month in range(12):
        sized = ((n, fillers[n % 4] * (1 + n * 37 % 300)) for n in range(100 + month * 20, 120 + month * 20))
        vitto.publish(TASKS, *(task(number, output=output) for number, output in sized))
        vitto.advance(days=31)
        for limit in (60, 500, None):
            context = vitto.context(AGENT, "Explain case 7.", k=100, maxTokens=limit)
            size = sum(len(message["content"].encode()) for message in context.messages)
            assert size / 4 <= context.tokens <= (limit or 4000)
        assert context.examples
    assert vitto.agent(AGENT).corpus.active == 240


def notices(vitto):
    assert vitto.stats().learning == vitto.self_learning_stats().learning
    return " ".join(vitto.stats().learning.notices)


def test_stats_say_that_learning_is_off_and_which_setting_did_it(start):
    vitto = start(self_learning=False)
    vitto.publish(TASKS, task())
    agent = vitto.agent(AGENT)
    assert not vitto.stats().learning.enabled
    assert "TRAINING_SELF_LEARNING_ENABLED" in notices(vitto)
    assert (agent.status, agent.blocked_by[0].reason) == ("disabled", "disabled")
    assert "TRAINING_SELF_LEARNING_ENABLED" in agent.blocked_by[0].detail


def test_stats_say_which_agent_is_paused(vitto):
    vitto.publish(TASKS, task(score=None))
    agent = vitto.configure(AGENT, selfLearningEnabled=False)
    assert f"off for {AGENT}" in notices(vitto)
    assert "(paused): 1" in notices(vitto)
    assert "selfLearningEnabled" in agent.blocked_by[0].detail


def test_stats_say_that_there_is_no_model(vitto):
    assert vitto.stats().learning.judge is None
    assert "No model" in notices(vitto)


@pytest.mark.parametrize(
    ("policy", "fields", "reason"),
    [
        ({}, {"score": None}, "no-verdict"),
        ({"perDay": 0}, {}, "rate"),
        ({"starterAllowance": 0}, {}, "cap"),
        ({"starterAllowance": 0, "maxSelfLearnedShare": 1}, {"topic": "sql"}, "topic-cap"),
    ],
)
def test_stats_say_how_many_candidates_wait_and_for_what(start, policy, fields, reason):
    vitto = start(policy=policy)
    vitto.publish(TASKS, *tasks(3, **fields))
    assert f"({reason}): 3" in notices(vitto)
    assert [blocker.reason for blocker in vitto.agent(AGENT).blocked_by] == [reason]


@pytest.mark.parametrize(
    ("first", "second"),
    [("Invoices are due on 3 May", "Invoices are due on 9 May"), ("Always squash commits", "Never squash commits")],
)
def test_a_second_lesson_is_never_dropped_as_a_duplicate_and_is_served_first(vitto, first, second):
    older, newer = (vitto.teach(AGENT, instruction=lesson) for lesson in (first, second))
    assert (newer.corpus_size, newer.conflicts_with) == (2, [older.item_id])
    assert [item.content for item in vitto.context(AGENT, first).knowledge] == [second, first]
    assert [item.content for item in vitto.context(AGENT, first, k=1).knowledge] == [second]


@pytest.mark.parametrize("taught_first", [True, False])
@pytest.mark.parametrize(("learned_in", "taught_in"), [(None, None), ("acme", None), (None, "acme")])
def test_a_taught_example_wins_over_a_self_learned_one(vitto, taught_first, learned_in, taught_in):
    steps = [
        lambda: vitto.publish(TASKS, task(prompt="How do we merge a branch?", output="Squash it.", scope=learned_in)),
        lambda: vitto.teach(AGENT, "How do we merge a branch ?", "Never squash.", scope=taught_in),
    ]
    for step in reversed(steps) if taught_first else steps:
        step()
    context = vitto.context(AGENT, "How do we merge a branch?", scope="acme")
    assert [example.output for example in context.examples] == ["Never squash."]


def test_taught_knowledge_wins_over_what_decisions_and_skills_say(vitto):
    vitto.teach(AGENT, instruction="Never squash commits when you merge.")
    vitto.publish(SKILLS, skill(name="Merging", content="Always squash commits when you merge.", agentId=AGENT))
    vitto.publish(SKILLS, skill(skillId="s1", agentId=AGENT))
    context = vitto.context(AGENT, "Should I squash commits when I merge?")
    assert [item.source for item in context.knowledge] == ["taught", "skill"]
    assert "Always squash" not in context.messages[0]["content"]
