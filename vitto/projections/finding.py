"""Searches for people: over every agent, kind and scope, unless they narrow it."""

from collections.abc import Mapping

from vitto.adapters.embeddings import array
from vitto.curation.agent import Agent
from vitto.projections import shelves
from vitto.projections.index import STATEMENTS, ItemIndex
from vitto.projections.items import holders_reaching, item_view
from vitto.projections.pages import page_of
from vitto.projections.search import search
from vitto.projections.state import State
from vitto.schemas.insights import Match
from vitto.schemas.items import ADMITTED, Item
from vitto.schemas.replies import Page
from vitto.schemas.requests import PageQuery, SearchQuery

FLOOR = 0.2  # lower than context's, since a person sifts the results
DEPTH = 100  # the hits that a search takes by meaning, and by words
_MOST_NEIGHBOURS = 20


async def by_meaning(state: State, index: ItemIndex, query: SearchQuery, now: int) -> Page[Match]:
    """Best first. Each hit takes time, so only a larger page makes it look further."""
    holders = holders_reaching(state, state.agent(query.agent_id, now)) if query.agent_id else []
    examples_of = [query.agent_id] if query.agent_id else list(index.outdated)
    for name in [STATEMENTS, *(examples_of if query.kind in (None, "example") else ())]:
        await index.refresh(name)
    among = shelves.having(holders, query.status, kind=query.kind, source=query.source, scope=query.scope)
    return _page(state, await search(among, query.q, max(DEPTH, query.limit), FLOOR, index), query, now)


async def neighbours(state: State, index: ItemIndex, agent: Agent, item: Item, query: PageQuery) -> Page[Match]:
    """The active items of its kind that would be served beside it, closest first."""
    found: dict[str, float] = {}
    if text := state.text(item.shown_text):
        is_example = item.kind == "example"
        await index.refresh(agent.id if is_example else STATEMENTS)
        vector = await index.vector(item, index.focus(agent.id, text.prompt) if is_example else text.prompt)
        among = shelves.having(shelves.holders(agent.id, item), "active", kind=item.kind)
        hits = await index.qdrant.nearest(among, array(vector), _MOST_NEIGHBOURS, FLOOR)
        others = state.store.items([hit.id for hit in hits if hit.id != item.id])
        beside = {other.id for other in others.values() if item.scope is None or other.scope in (None, item.scope)}
        found = {hit.id: hit.cosine for hit in hits if hit.id in beside}
    return _page(state, found, query, agent.now)


def _page(state: State, cosines: Mapping[str, float], query: PageQuery, now: int) -> Page[Match]:
    """The index only nominates: an item may have ended while the words were embedded."""
    statuses = dict(state.store.having("id, status", "items", "id", cosines))
    page = page_of([item_id for item_id in cosines if statuses.get(item_id) in ADMITTED], query)
    owned = state.store.owned(page.items)
    matches = [
        Match(item=item_view(state, state.agent(agent_id, now), item), similarity=cosines[item.id])
        for agent_id, item in map(owned.__getitem__, page.items)
    ]
    return Page[Match](items=matches, total=page.total, next_cursor=page.next_cursor)
