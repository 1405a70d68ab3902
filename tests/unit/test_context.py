import pytest

from tests.events import AGENT, PREAMBLE, TASKS, fate, question, served, task, teach
from vitto.schemas.replies import Context

SQL = [
    "Write a SQL query that counts orders per customer.",
    "Write a SQL query that finds duplicate rows in a table.",
    "How do I add an index to speed up a slow SQL query?",
    "Write a SQL query that joins invoices with payments.",
    "How do I delete old rows from a SQL table?",
    "Write a SQL query for the average salary in each department.",
]
BREAD = "How long should sourdough bread rise?"


def knowing(vitto, prompts, **options):
    for prompt in prompts:
        vitto.teach(AGENT, prompt, "Like this.", **options)


def test_four_examples_are_served_unless_k_says_otherwise(vitto):
    knowing(vitto, SQL)
    counts = [len(served(vitto, "Write a SQL query on a table.", k=k)) for k in (None, 0, 1, 6, 100)]
    assert counts == [4, 0, 1, 6, 6]


def test_the_most_relevant_comes_first_and_stands_next_to_the_callers_prompt(vitto):
    knowing(vitto, SQL)
    context = vitto.context(AGENT, "SQL to count how many orders each customer placed")
    assert context.examples[0].prompt == SQL[0]
    assert context.messages[-2]["content"].endswith(SQL[0])
    assert [message["role"] for message in context.messages] == ["user", "assistant"] * len(context.examples)


def test_nothing_irrelevant_is_served_to_fill_k(vitto):
    knowing(vitto, [*SQL, BREAD])
    assert served(vitto, "My bread dough does not rise") == [BREAD]
    assert served(vitto, "Who won the 1998 World Cup?") == []


def test_an_unknown_agent_or_a_blank_prompt_gets_an_empty_context(vitto):
    knowing(vitto, [BREAD])
    assert vitto.context("nobody", BREAD) == vitto.context(AGENT, " \n") == Context()
    assert vitto.stats().agents == 1


def test_max_tokens_is_met_exactly_and_defaults_to_the_policy(vitto):
    knowing(vitto, SQL)
    best = vitto.context(AGENT, SQL[5], k=1)
    assert vitto.context(AGENT, SQL[5], maxTokens=best.tokens) == best
    assert SQL[5] not in served(vitto, SQL[5], maxTokens=best.tokens - 1)
    assert vitto.context(AGENT, SQL[5], maxTokens=0) == Context()
    vitto.configure(AGENT, policy={"contextTokens": best.tokens})
    assert vitto.context(AGENT, SQL[5]) == best


def test_an_output_is_never_cut_so_a_shorter_example_is_served_instead(vitto):
    output = "select count(*) from orders;\n" * 300
    vitto.publish(TASKS, task(0, prompt=SQL[0], output=output), task(1, prompt=SQL[3]))
    assert vitto.context(AGENT, SQL[0]).messages[-1]["content"] == output
    assert served(vitto, SQL[0], maxTokens=200) == [SQL[3]]


def test_what_could_never_fit_a_context_takes_no_place(vitto):
    vitto.publish(TASKS, task(output="word " * 5000))
    assert fate(vitto) == ("skipped", "too-long")
    assert (vitto.agent(AGENT).rate.day, vitto.log.content) == (0, [])


def test_a_long_prompt_is_kept_as_a_marked_excerpt_of_both_ends(vitto):
    vitto.publish(TASKS, task(prompt=f"Here is my baking diary. {'It was a fine day. ' * 5000}\n{BREAD}"))
    (prompt,) = served(vitto, f"Here is my baking diary. {'It was a fine day. ' * 300}\n{BREAD}")
    assert prompt.startswith("Here is my baking diary.")
    assert prompt.endswith(BREAD)
    assert "characters omitted" in prompt


def test_what_has_no_scope_is_served_to_all(vitto):
    knowing(vitto, [SQL[0]])
    knowing(vitto, [SQL[3]], scope="acme")
    assert served(vitto, SQL[3], scope="acme") == [SQL[3], SQL[0]]
    assert served(vitto, SQL[3], scope="globex") == served(vitto, SQL[3]) == [SQL[0]]


def test_an_agent_is_not_served_anothers_examples(vitto):
    teach(vitto, 1, 5)
    vitto.teach("writer", question(0), "Lava.")
    assert question(0) not in served(vitto, question(0))


@pytest.mark.parametrize("others", [0, 1, 6])
def test_a_shared_preamble_makes_nothing_relevant(vitto, others):
    knowing(vitto, [PREAMBLE + prompt for prompt in [BREAD, *SQL[:others]]])
    assert served(vitto, PREAMBLE + "My bread dough does not rise") == [PREAMBLE + BREAD]
    assert served(vitto, PREAMBLE + "Who won the 1998 World Cup?") == []


def test_a_preamble_on_one_side_only_hides_nothing(start):
    for stored, asked in [(PREAMBLE, ""), ("", PREAMBLE)]:
        vitto = start()
        knowing(vitto, [stored + prompt for prompt in [BREAD, *SQL]])
        assert served(vitto, asked + "My bread dough does not rise", k=1) == [stored + BREAD]


@pytest.mark.parametrize(
    ("template", "wanted"),
    [
        ("What is the status of order A{}?", "What is the status of order A7713, please?"),
        ("The deploy stops with error E{}.", "My deployment fails with the error E7713."),
        ("The deploy stops with error E{}.", "What does E7713 mean in a deploy log?"),
    ],
)
def test_a_rare_word_finds_its_example_among_lookalikes_that_the_model_ranks_higher(vitto, template, wanted):
    knowing(vitto, [wanted, *map(template.format, [7731, 7137, 3717, 7371, 1773, 7173, 3177, 7317])])
    assert served(vitto, template.format(7713), k=1) == [wanted]


@pytest.mark.parametrize(
    ("prompts", "asked"),
    [
        (["วิธีทำต้มยำกุ้งแบบง่ายๆ ที่บ้าน", "ฉันจะเปลี่ยนรหัสผ่านของบัญชีธนาคารได้อย่างไร"], "ขอวิธีทำต้มยำกุ้งหน่อย"),
        (["如何在家里做红烧肉", "我的信用卡丢了，应该怎样挂失"], "在家做红烧肉的方法"),
    ],
)
def test_relevance_works_in_scripts_that_the_model_does_not_read(vitto, prompts, asked):
    knowing(vitto, prompts)
    assert served(vitto, asked) == prompts[:1]
