from functools import partial
from itertools import product
from typing import get_args

import pytest

from tests.events import AGENT, DECISIONS, SKILLS, TASKS, decision, skill, task, tasks
from vitto.errors import InvalidError
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import Kind, Status
from vitto.schemas.requests import ItemQuery, PageQuery


def examples(vitto, **query):
    return vitto.run(vitto.operations.queries.examples(ItemQuery(**query)))


def agents(vitto, **query):
    return vitto.run(vitto.operations.queries.agents(PageQuery(**query)))


def test_each_filter_narrows_the_list(vitto):
    vitto.publish(TASKS, task(0), task(1, score=6, output="Die STRASSE, 100%"), task(2, agentId="writer", scope="acme"))
    vitto.teach(AGENT, "Why?", "Because.")
    for filters, expected in [
        ({}, {"t0", "t1", "t2", None}),
        ({"agentId": "writer"}, {"t2"}),
        ({"agentId": "nobody"}, set()),
        ({"status": "review"}, {"t1"}),
        ({"source": "taught"}, {None}),
        ({"kind": "memory"}, set()),
        ({"scope": "acme"}, {"t2"}),
        ({"q": "VOLCANO"}, {"t0"}),
        ({"q": "straße"}, {"t1"}),
        ({"q": "%"}, {"t1"}),
        ({"q": "explain", "agentId": AGENT, "status": "active"}, {"t0"}),
    ]:
        page = examples(vitto, **filters)
        assert ({item.task_id for item in page.items}, page.total) == (expected, len(expected)), filters


def test_pages_run_from_the_newest_and_skip_or_repeat_nothing_while_items_are_added(vitto):
    vitto.publish(TASKS, *tasks(6, score=None))
    first = examples(vitto, limit=3)
    vitto.publish(TASKS, task(6))
    second = examples(vitto, limit=3, cursor=first.next_cursor)
    assert [item.task_id for item in first.items + second.items] == ["t5", "t4", "t3", "t2", "t1", "t0"]
    assert (first.total, second.total, second.next_cursor) == (6, 7, None)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_every_list_is_whole_and_in_order_after_items_of_one_moment_have_changed(vitto, limit):
    """Each agent numbers its own items, so only their ids tell those of one moment apart."""
    for name in "abcd":
        vitto.configure(name, specializations=["sql"], policy={"starterAllowance": 2})
        vitto.publish(TASKS, *tasks(5, agentId=name), task(5, score=6, agentId=name), task(6, score=None, agentId=name))
        vitto.teach(name, instruction="Be brief.")
    vitto.publish(DECISIONS, decision(agentId="a"), decision(decisionId="d1", agentId="b"))
    vitto.publish(SKILLS, skill(tags=["sql"]))
    vitto.review(vitto.review_queue(agent_id="a")[0].id, "reject")
    vitto.review(vitto.examples(agent_id="a", status="active", kind="example")[0].id, "reject")
    vitto.erase(agent_id="b", task_id="t0")
    vitto.delete("c")
    rows = vitto.log.projections.state.store.db.execute(
        "select id, agent, status, kind from items where status != 'erased' "
        "order by created_at desc, serial desc, id desc"
    ).fetchall()
    assert {status for _, _, status, _ in rows} == set(get_args(Status))

    for agent, status, kind in product([None, "a"], [None, *get_args(Status)], [None, *get_args(Kind)]):
        expected = [
            item_id
            for item_id, owner, its_status, its_kind in rows
            if (not agent or owner in (agent, NO_AGENT)) and status in (None, its_status) and kind in (None, its_kind)
        ]
        ask = partial(examples, vitto, agentId=agent, status=status, kind=kind, limit=limit)
        pages = [ask()]
        while cursor := pages[-1].next_cursor:
            pages.append(ask(cursor=cursor))
        assert [item.id for page in pages for item in page.items] == expected, (agent, status, kind)
        assert {page.total for page in pages} == {len(expected)}


def test_the_driver_reads_every_page(vitto):
    vitto.publish(TASKS, *tasks(120, score=None), *tasks(120, score=None, agentId="writer"))
    items = vitto.examples()
    assert len(items) == len({item.id for item in items}) == 240


def test_agents_are_paged_in_order_of_id(vitto):
    vitto.publish(TASKS, *(task(agentId=name) for name in "cadb"))
    first = agents(vitto, limit=2)
    second = agents(vitto, limit=2, cursor=first.next_cursor)
    assert [agent.agent_id for agent in first.items + second.items] == list("abcd")
    assert (second.total, second.next_cursor) == (4, None)


@pytest.mark.parametrize("listed", [examples, agents])
def test_a_made_up_cursor_is_invalid(vitto, listed):
    for cursor in ["x", "not a cursor", "é", "AAAA", "ob8"]:
        with pytest.raises(InvalidError, match="cursor"):
            listed(vitto, cursor=cursor)


def test_an_item_has_the_contracts_names_and_null_for_what_is_absent(vitto):
    vitto.publish(TASKS, task())
    page = examples(vitto).model_dump(mode="json")
    expected = {"agentId": AGENT, "taskId": "t0", "validated": False, "createdAt": "2030-01-01T00:00:00Z"}
    expected |= dict.fromkeys(["content", "topic", "scope", "decisionId", "reason"])
    assert page.keys() == {"items", "total", "nextCursor"}
    assert page["items"][0].items() >= expected.items()
