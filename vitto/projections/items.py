"""Queries on items."""

from datetime import UTC, datetime

from vitto.curation import corrections
from vitto.curation.agent import Agent
from vitto.curation.review import can_undo
from vitto.curation.training import awaits_validation
from vitto.formats.chat import step_message
from vitto.projections import effects, listing, shelves
from vitto.projections.pages import Number, read_cursor, slice_of, write_cursor
from vitto.projections.state import State
from vitto.projections.store import Store
from vitto.schemas.content import Text
from vitto.schemas.costs import DOLLAR
from vitto.schemas.items import SELF_LEARNED, Item, Judgement, Reason
from vitto.schemas.replies import Conflict, ItemView, Page, RulingView, VerdictView
from vitto.schemas.requests import ItemQuery, PageQuery


def reason_for(agent: Agent, item: Item) -> Reason | None:
    """Why an item was dropped, or what it waits for at present."""
    if item.id in agent.corpus.corrections and not corrections.has_room(agent, item):
        return "review-full"
    is_pooled = item.status == "candidate" and item.source == SELF_LEARNED
    return agent.wait(agent.corpus.lane(item)) if is_pooled else item.reason


def verdict_view(judgement: Judgement, store: Store) -> VerdictView:
    return VerdictView(
        score=judgement.score,
        reason=store.note(judgement.reason) or None,
        model=judgement.model,
        rubric_version=judgement.rubric,
        cost_usd=judgement.cost / DOLLAR,
    )


def item_view(state: State, agent: Agent, item: Item, text: Text | None = None) -> ItemView:
    store = state.store
    text = text or store.body(item.shown_text, Text)
    example, content = (text, None) if item.kind == "example" else (None, text and text.prompt)
    decided = store.tasks([item.id]).get(item.id) if item.kind == "memory" else None
    return ItemView(
        id=item.id,
        agent_id=item.author or agent.id or None,
        kind=item.kind,
        type="learning" if item.kind == "memory" else None,
        status=item.status,
        source=item.source,
        prompt=example and example.prompt,
        output=example and example.output,
        steps=[step_message(step) for step in text.steps] if text else [],
        content=content,
        score=item.grade,
        verdict=item.judgement and verdict_view(item.judgement, store),
        validated=item.validated,
        approved=item.approved,
        review=_ruling_view(item),
        suspect=agent.is_suspect(item.id),
        usage=effects.usage(store, item.id),
        context_item_ids=list(item.context),
        topic=item.topic,
        cluster=item.cluster or None,
        scope=item.scope,
        task_id=item.task_id,
        task_ids=list(item.cites),
        decision_id=item.decision_id,
        success=decided.outcome.success if decided and decided.outcome else None,
        skill_id=item.skill_id,
        tags=list(item.tags),
        conflicts_with=[rival.id for rival in agent.corpus.rivals(item)],
        reason=reason_for(agent, item),
        created_at=datetime.fromtimestamp(item.created_at / 1000, UTC),
    )


def holders_reaching(state: State, agent: Agent) -> list[str]:
    return [shelves.of_agent(agent.id), *shelves.of_tags(state.specializations(agent))]


def list_items(state: State, query: ItemQuery, now: int) -> Page[ItemView]:
    """Newest first. An agent's items include the knowledge and the patterns that reach it from elsewhere.

    `q` matches any part of the text, whatever its letter case.
    """
    holders = holders_reaching(state, state.agent(query.agent_id, now)) if query.agent_id else []
    below = read_cursor(query.cursor, tuple[Number, Number, str]) if query.cursor else None
    found, total = listing.newest(state.store.db, query, holders, below, query.limit + 1)
    ids = [item_id for _, _, item_id in found[: query.limit]]
    owned = state.store.owned(ids)
    agents = {agent_id: state.agent(agent_id, now) for agent_id in {agent_id for agent_id, _ in owned.values()}}
    return Page[ItemView](
        items=[item_view(state, agents[agent_id], item) for agent_id, item in map(owned.__getitem__, ids)],
        total=total,
        next_cursor=write_cursor(found[query.limit - 1]) if len(found) > query.limit else None,
    )


def validation_candidates(state: State, agent: Agent, query: PageQuery) -> Page[ItemView]:
    """Oldest first."""
    waiting = [item for item in agent.corpus.items.values() if awaits_validation(item, agent.policy)]
    found = [item for item in waiting if not query.scope or item.scope == query.scope]
    items, cursor = slice_of(found, query, lambda item: item.serial, Number)
    return Page[ItemView](items=[item_view(state, agent, item) for item in items], total=len(found), next_cursor=cursor)


def review_queue(state: State, agents: list[Agent], query: PageQuery, quarantined: bool = False) -> Page[ItemView]:
    """The items in review and the guard's suspects, oldest first. `quarantined`: only what the guard put there."""
    by_id = {agent.id: agent for agent in agents}
    rows = state.store.db.execute(f"select agent, id from items where status = 'review' and {listing.IS_KEPT}")
    held = [(by_id[agent_id], item_id) for agent_id, item_id in rows if agent_id in by_id]
    held += [(agent, item_id) for agent in agents for item_id in agent.suspects]
    found = [
        (agent, item)
        for agent, item_id in held
        if (item := agent.corpus.items[item_id]).scope == query.scope or not query.scope
        if not quarantined or item.status == "active" or item.reason == "harmful"
    ]
    page, cursor = slice_of(found, query, lambda p: (p[1].created_at, p[1].serial, p[1].id), tuple[Number, Number, str])
    return Page[ItemView](items=[item_view(state, *pair) for pair in page], total=len(found), next_cursor=cursor)


def list_conflicts(state: State, agents: list[Agent], query: PageQuery) -> Page[Conflict]:
    found = [
        (agent, item, rival)
        for agent in agents
        for item in map(agent.corpus.items.__getitem__, agent.corpus.contested)
        for rival in agent.corpus.rivals(item)
        if rival.serial < item.serial and (not query.scope or item.scope == query.scope)
    ]
    pairs, cursor = slice_of(found, query, lambda p: (p[0].id, p[1].serial, p[2].serial), tuple[str, Number, Number])
    views = [Conflict(newer=item_view(state, a, newer), older=item_view(state, a, older)) for a, newer, older in pairs]
    return Page[Conflict](items=views, total=len(found), next_cursor=cursor)


def _ruling_view(item: Item) -> RulingView | None:
    if (ruling := item.ruling) is None:
        return None
    time = datetime.fromtimestamp(ruling.time / 1000, UTC)
    return RulingView(decision=ruling.decision, reviewer=ruling.reviewer, time=time, can_undo=can_undo(item))
