"""The job that spends an agent's places at the gate on the candidates that best cover its traffic."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace as with_fields
from itertools import islice

import numpy as np
from msgspec.structs import replace

from vitto.agents.hooks import ask_for_admission
from vitto.curation import selection
from vitto.curation.agent import Agent
from vitto.curation.corpus import Lane
from vitto.curation.coverage import Flags
from vitto.operations.part import Part
from vitto.projections.examination import Examiner
from vitto.projections.items import item_view
from vitto.projections.survey import Survey, Surveyor
from vitto.schemas.commands import Examined, Finding, Weighed
from vitto.schemas.items import ADMITTED, Item

AT_ONCE = 32
EMBEDDED_FOR_A_PLACE, LEAST_EMBEDDED = 16, 128
"""In one round. So the cost of choosing grows with the rates, and not with the traffic."""


class Choosing(Part):
    async def run(self, agent: Agent, hurried: bool) -> Examined | Weighed | None:
        """`hurried`: other agents wait, so a new one takes its first examples by score, and replaces them later."""
        if due := selection.offers(agent):
            return await self._fill(agent, due, agent.may_offer, offered=True)
        if due := selection.choose(agent, AT_ONCE):
            by_score = hurried and agent.corpus.active.total() < agent.policy.starter_allowance
            return await self._fill(agent, due, None if by_score or not selection.is_a_choice(agent) else agent.places)
        if scopes := selection.contested_scopes(agent):
            return await self._weigh(with_fields(agent, corpus=agent.corpus.copy()), scopes)
        return None

    async def _fill(
        self, agent: Agent, due: list[Item], is_open: Callable[[Lane], object] | None, offered: bool = False
    ) -> Examined:
        """`due` says whose turn each place is. Any candidate of an open lane in that scope may take it."""
        examiner, scopes = Examiner(agent, self._index, self._store), {item.scope for item in due}
        lanes = set(filter(is_open, agent.corpus.pool)) if is_open else set()
        surveyor = Surveyor(agent, self._index, self._store) if lanes else None

        async def best_first(scope: str | None) -> AsyncIterator[Item]:
            survey = await surveyor.survey(scope, lanes, _to_embed(agent, len(scopes)), offered) if surveyor else None
            if survey is None:
                for item in due:
                    if item.scope == scope:
                        yield item
                return
            tiers = np.array([agent.corpus.lane(survey.items[n]).verdict for n in survey.candidates])
            order = survey.coverage.best_first(np.array(survey.candidates), tiers)
            while (best := await asyncio.to_thread(next, order, None)) is not None:
                yield survey.items[best]

        orders, findings = {scope: best_first(scope) for scope in scopes}, list[Finding]()
        for turn in due:
            while len(findings) < 2 * AT_ONCE and (item := await anext(orders[turn.scope], None)):
                findings.append(finding := replace(await self._examine(agent, examiner, item), offered=offered))
                has_room = offered or agent.corpus.topic_room(item.scope, finding.cluster)
                if has_room and not (finding.twins or finding.objection):
                    break
        return Examined(agent.id, agent.profile.revision, findings)

    async def _weigh(self, agent: Agent, scopes: list[str | None]) -> Examined | Weighed:
        """Looks for candidates that are clearly better than an example. `agent` must not change meanwhile."""
        examiner, surveyor = Examiner(agent, self._index, self._store), Surveyor(agent, self._index, self._store)
        lanes, whole = set(filter(agent.holds_back, agent.corpus.pool)), True
        for scope in scopes:
            if (survey := await surveyor.survey(scope, lanes, _to_embed(agent, len(scopes)), False)) is None:
                continue
            most = max(min(agent.openings, AT_ONCE) // len(scopes), 1)
            if swaps := await asyncio.to_thread(_swaps, agent, survey, most):
                findings = [replace(await self._examine(agent, examiner, new), replaces=old.id) for new, old in swaps]
                return Examined(agent.id, agent.profile.revision, findings)
            whole &= survey.whole
        return Weighed(agent.id, agent.profile.items_added, whole)

    async def _examine(self, agent: Agent, examiner: Examiner, item: Item) -> Finding:
        finding, items = await examiner.examine(item), agent.corpus.items
        is_duplicate = any(twin in items and items[twin].status in ADMITTED for twin in finding.twins)
        if finding.vector is None or finding.objection or is_duplicate:
            return finding
        return await ask_for_admission(self._plugins, item_view(self._state, agent, item), finding)


def _to_embed(agent: Agent, scopes: int) -> int:
    return max(max(EMBEDDED_FOR_A_PLACE * agent.openings, LEAST_EMBEDDED) // scopes, EMBEDDED_FOR_A_PLACE)


def _swaps(agent: Agent, survey: Survey, most: int) -> list[tuple[Item, Item]]:
    """One that has had a place before gets none this way, so no two examples can take turns for ever."""
    items, corpus = survey.items, agent.corpus
    candidates = [n for n in survey.candidates if items[n].vector is None]
    lanes = [corpus.lane(items[n]) for n in candidates]

    def allowed(example: int) -> Flags:
        may = {lane: agent.may_replace(lane, items[example]) for lane in set(lanes)}
        return np.array([may[lane] for lane in lanes])

    full = sorted({lane.topic or "" for lane in set(lanes) if not corpus.topic_room(lane.scope, lane.topic)})
    crowded = [np.array([items[n].capped_topic == topic for n in survey.replaceable], dtype=bool) for topic in full]
    if corpus.policy.trust_verified_outcomes:
        crowded.append(np.array([not items[n].verified for n in survey.replaceable], dtype=bool))
    pairs = survey.coverage.swaps(
        np.array(candidates, np.intp), np.array(survey.replaceable, np.intp), crowded, allowed
    )
    return [(items[new], items[old]) for new, old in islice(pairs, most)]
