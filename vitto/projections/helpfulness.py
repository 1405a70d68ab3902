"""Which of an agent's items go with success, and which with failure. Only the lift tells of cause."""

import math

from vitto.curation.agent import Agent
from vitto.projections.items import item_view
from vitto.projections.pages import page_of
from vitto.projections.state import State
from vitto.schemas.insights import Helpfulness
from vitto.schemas.replies import Page
from vitto.schemas.requests import HelpQuery

LEAST_OUTCOMES = 5


def ranking(state: State, agent: Agent, query: HelpQuery) -> Page[Helpfulness]:
    """Its own active items, by their distance from its success rate in standard errors, so that luck counts less."""
    tally, items, sign = state.tallies[agent.id], agent.corpus.items, 1 if query.end == "most" else -1
    usual = tally.successes / max(tally.successes + tally.failures, 1)
    active = [item.id for item in items.values() if item.status == "active" and query.scope in (None, "", item.scope)]
    found = [
        (item_id, outcomes, successes / outcomes)
        for item_id, successes, outcomes in state.store.having(
            "id, successes, successes + failures", "usage", "id", active
        )
        if outcomes >= LEAST_OUTCOMES and sign * (successes / outcomes - usual) > 0
    ]
    page = page_of(sorted(found, key=lambda row: (-abs(row[2] - usual) * math.sqrt(row[1]), row[0])), query)
    views = [
        Helpfulness(item=item_view(state, agent, items[i]), outcomes=count, success_rate=rate, difference=rate - usual)
        for i, count, rate in page.items
    ]
    return Page[Helpfulness](items=views, total=page.total, next_cursor=page.next_cursor)
