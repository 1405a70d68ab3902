"""Queries on items."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

from vitto.curation.agent import Agent
from vitto.formats.chat import step_message
from vitto.projections.pages import read_cursor, write_cursor
from vitto.projections.state import State
from vitto.projections.store import Store, unpack_body, unpack_item
from vitto.schemas.content import Note, Text
from vitto.schemas.costs import DOLLAR
from vitto.schemas.items import Item, Judgement, Refusal, Wait
from vitto.schemas.replies import ItemView, Page, VerdictView
from vitto.schemas.requests import ItemQuery

_Number = Annotated[int, Meta(ge=0, le=2**62)]


def reason_for(agent: Agent, item: Item) -> Refusal | Wait | None:
    """Why an item was dropped, or what it waits for at present."""
    return agent.wait(agent.corpus.lane(item)) if item.status == "candidate" else item.reason


def verdict_view(judgement: Judgement, store: Store) -> VerdictView:
    note = store.body(judgement.reason, Note)
    return VerdictView(
        score=judgement.score,
        reason=str(note.value) if note and note.value else None,
        model=judgement.model,
        rubric_version=judgement.rubric,
        cost_usd=judgement.cost / DOLLAR,
    )


def item_view(agent: Agent, item: Item, text: Text | None, store: Store) -> ItemView:
    example, content = (text, None) if item.kind == "example" else (None, text and text.prompt)
    return ItemView(
        id=item.id,
        agent_id=agent.id,
        kind=item.kind,
        status=item.status,
        source=item.source,
        prompt=example and example.prompt,
        output=example and example.output,
        steps=[step_message(step) for step in text.steps] if text else [],
        content=content,
        score=item.grade,
        verdict=item.judgement and verdict_view(item.judgement, store),
        topic=item.topic,
        scope=item.scope,
        task_id=item.task_id,
        reason=reason_for(agent, item),
        created_at=datetime.fromtimestamp(item.created_at / 1000, UTC),
    )


def list_items(state: State, query: ItemQuery, now: int) -> Page[ItemView]:
    """Newest first. `q` matches any part of the prompt or the output, whatever its letter case."""
    store, db = state.store, state.store.db
    filters = {"agent": query.agent_id, "status": query.status, "kind": query.kind, "source": query.source}
    given = {column: value for column, value in (filters | {"scope": query.scope}).items() if value}
    where = " and ".join([f"{column} = ?" for column in given] or ["true"])
    values: list[object] = [*given.values()]
    if query.q:
        where += " and exists (select 1 from content where key = text and mentions(body, ?))"
        values.append(query.q.casefold())
        db.create_function("mentions", 2, _mentions, deterministic=True)
    (total,) = db.execute(f"select count(*) from items where {where}", values).fetchone()
    if query.cursor:
        where += " and (created_at, serial, id) < (?, ?, ?)"
        values += read_cursor(query.cursor, tuple[_Number, _Number, str])
    rows = db.execute(
        f"select agent, item from items where {where} order by created_at desc, serial desc, id desc limit ?",
        [*values, query.limit + 1],
    ).fetchall()
    page = [(agent_id, unpack_item(item)) for agent_id, item in rows[: query.limit]]
    last = page[-1][1] if len(rows) > query.limit else None
    return Page[ItemView](
        items=[item_view(state.agent(a, now), item, store.body(item.text, Text), store) for a, item in page],
        total=total,
        next_cursor=last and write_cursor((last.created_at, last.serial, last.id)),
    )


def _mentions(body: bytes, words: str) -> bool:
    text = unpack_body(body)
    return isinstance(text, Text) and (words in text.prompt.casefold() or words in text.output.casefold())
