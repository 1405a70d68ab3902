from io import StringIO

import pytest

from tests.events import AGENT, TASKS, call, fate, question, said, task
from tests.files import items
from vitto.formats import exports

COUNT = {"prompt": "Count the orders.", "output": "SELECT count(*) FROM orders;"}
OTHERWISE = COUNT | {"output": "SELECT count(id) FROM orders;"}
RULE = {"content": "Always squash commits."}
RUN = {
    "messages": [
        said("user", "What is the weather in Oslo?"),
        said("assistant", None, tool_calls=[call("c1", "weather", city="Oslo")]),
        said("tool", "snow " * 500, tool_call_id="c1"),
        said("assistant", "It is snowing."),
    ]
}


def statuses(results):
    return [result.status for result in results]


def listed(vitto, **filters):
    return [item.model_dump(mode="json") for item in vitto.examples(status="active", **filters)]


def test_imports_are_served_at_once_whatever_the_caps(start):
    vitto = start(policy={"perHour": 1, "starterAllowance": 0})
    rows = [{"prompt": question(n), "output": f"Answer {n}", "topic": "one"} for n in range(12)]
    assert statuses(vitto.import_items(AGENT, *rows, RULE, RUN)) == ["added"] * 14
    assert {(item.status, item.source) for item in vitto.examples()} == {("active", "imported")}
    context = vitto.context(AGENT, "Is it snowing in Oslo?")
    assert (context.knowledge[0].content, len(context.examples[0].steps)) == (RULE["content"], 2)
    assert vitto.verify().differences == []


def test_many_rows_take_one_commit(vitto):
    before = len(vitto.log.ledger)
    vitto.import_items(AGENT, *({"prompt": f"Count table {n}.", "output": str(n)} for n in range(60)))
    assert len(vitto.log.ledger) - before <= 2


def test_importing_again_writes_nothing_even_for_rows_that_conflict(vitto):
    rows = COUNT, OTHERWISE, COUNT, RULE, {"content": "Never squash commits."}, RUN
    first = vitto.import_items(AGENT, *rows)
    ledger = list(vitto.log.ledger)
    again = vitto.import_items(AGENT, *rows)
    assert (statuses(first), statuses(again)) == (["added", "added", "present", *["added"] * 3], ["present"] * 6)
    assert ([r.item_id for r in again], vitto.log.ledger) == ([r.item_id for r in first], ledger)


@pytest.mark.parametrize("row", [COUNT, RULE], ids=["example", "knowledge"])
@pytest.mark.parametrize(
    ("change", "detail"),
    [
        (lambda vitto, item_id: vitto.review(item_id, "reject"), "rejected by a person"),
        (lambda vitto, item_id: vitto.review(item_id, "approve", "Better."), "edited by a person"),
        (lambda vitto, item_id: vitto.erase(item_id=item_id), "erased"),
    ],
    ids=["rejected", "edited", "erased"],
)
def test_what_a_person_has_changed_does_not_come_back(vitto, row, change, detail):
    change(vitto, vitto.import_items(AGENT, row)[0].item_id)
    vitto.restart(rebuild=True)
    before = listed(vitto)
    (result,) = vitto.import_items(AGENT, row)
    assert (result.status, result.detail, listed(vitto)) == ("ended", detail, before)


def test_a_subject_s_imports_are_erased_with_it(vitto):
    vitto.import_items(AGENT, COUNT | {"subject": "customer-7"})
    assert (vitto.erase(subject="customer-7"), listed(vitto)) == (1, [])


@pytest.mark.parametrize("together", [True, False])
def test_one_prompt_with_two_outputs_is_a_conflict_and_the_later_is_served_first(vitto, together):
    for rows in [(COUNT, OTHERWISE)] if together else [(COUNT,), (OTHERWISE,)]:
        vitto.import_items(AGENT, *rows)
    later, earlier = vitto.context(AGENT, COUNT["prompt"]).examples
    assert (later.output, later.conflicts_with) == (OTHERWISE["output"], [earlier.id])


def test_imports_that_are_only_alike_are_no_conflict_but_a_lesson_is(vitto):
    lesson = vitto.teach(AGENT, instruction="Never squash commits.").item_id
    vitto.import_items(AGENT, COUNT)
    vitto.import_items(AGENT, OTHERWISE | {"prompt": "Count the orders!"}, RULE)
    assert [item.conflicts_with for item in vitto.examples(source="imported")] == [[lesson], [], []]


@pytest.mark.parametrize("output", [COUNT["output"], "SELECT 1;"])
def test_an_import_takes_the_place_of_what_the_agent_learned_by_itself(vitto, output):
    vitto.publish(TASKS, task(prompt=COUNT["prompt"], output=output))
    assert statuses(vitto.import_items(AGENT, COUNT)) == ["added"]
    assert (fate(vitto), [item["source"] for item in listed(vitto)]) == (("retired", "superseded"), ["imported"])


def test_imports_count_towards_their_cluster_s_cap(start):
    vitto = start(policy={"starterAllowance": 2, "maxSelfLearnedShare": 1})
    asked = ["Where is my new card?", "My new card has not arrived.", "When will my new card arrive?"]
    for prompts in asked[:2], asked[2:]:
        vitto.import_items(AGENT, *({"prompt": prompt, "output": "Soon."} for prompt in prompts))
    vitto.publish(TASKS, task(prompt="I am still waiting for my new card to be delivered.", output="Next week."))
    assert fate(vitto)[1] == "topic-cap"


def test_a_bad_row_holds_up_no_other_and_secrets_are_replaced(vitto):
    bad = {
        "the output is blank": COUNT | {"output": " "},
        "has no answer": {"messages": [said("user", "Hi")]},
        "would never fit": COUNT | {"output": "word " * 9000},
        "belongs to the scope 'globex'": COUNT | {"scope": "globex"},
        "scop: Extra": COUNT | {"scop": "acme"},
        "content alone": COUNT | RULE,
    }
    *refused, added = vitto.import_items(AGENT, *bad.values(), COUNT | {"output": "Ask a@example.com"}, scope="acme")
    assert [cause in result.detail for cause, result in zip(bad, refused, strict=True)] == [True] * len(bad)
    assert [(item.id, item.scope, item.output) for item in vitto.examples()] == [(added.item_id, "acme", "Ask [EMAIL]")]


def test_exports_come_back_as_the_same_items(vitto):
    odd = [{"prompt": "=1+1", "output": "2"}, {"prompt": "'Tis so?\r\n", "output": " - yes"}]
    long = {"prompt": "Sum up: " + "a long story. " * 600, "output": "Long."}
    vitto.import_items(AGENT, COUNT, *odd, long, RULE, {"content": "Lists:\n- one\n\n  two"})
    vitto.import_items(AGENT, COUNT, {"content": "Index first.", "kind": "pattern"}, scope="acme")
    exports.write_table(listed(vitto), table := StringIO())
    vitto.import_items(AGENT, RUN)
    shared = [item for item in listed(vitto) if item["scope"] is None]
    chats = "".join(exports.fine_tuning_line(item, "Be brief.") for item in shared if item["kind"] == "example")
    ((_, skill),) = exports.skill_files(item for item in shared if item["kind"] == "knowledge")

    for text, count in (table.getvalue(), 8), (chats, 5), (skill, 2):
        assert statuses(vitto.import_items(AGENT, *items(text))) == ["present"] * count
    vitto.import_items("other", *items(table.getvalue()))
    assert {(i["kind"], i["scope"]) for i in listed(vitto, agent_id="other")} == {
        (i["kind"], i["scope"]) for i in listed(vitto, agent_id=AGENT)
    }
