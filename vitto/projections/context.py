"""Chooses the statements and the examples to put in front of a prompt."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from vitto.adapters.points import Shelf
from vitto.curation import tokens
from vitto.curation.agent import Agent
from vitto.curation.coverage import RELEVANCE_FLOOR
from vitto.curation.duplicates import LONG_PREAMBLE
from vitto.formats.chat import plain_text
from vitto.plugins.api import Brief
from vitto.projections import shelves
from vitto.projections.basket import Basket
from vitto.projections.folder import Projections
from vitto.projections.index import STATEMENTS
from vitto.projections.items import holders_reaching, item_view
from vitto.projections.search import search
from vitto.projections.twins import ALIKE, are_related, cosine
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import FROM_PEOPLE, SELF_LEARNED, Item
from vitto.schemas.replies import ItemView

MEMORY_FLOOR = 0.25
"""Lower, since a prompt is compared with a decision, and not with another prompt."""

_NO_FLOOR = -1  # a rule such as "always use OnPush" needn't resemble a task that it governs
_FEW_RIVALS = 2  # more are a family of lessons in the same words, and would crowd out the one that fits
_SPARE_HITS = 12  # for those that turn out too long, or no longer active

_Owned = tuple[str, Item]


class Withheld(NamedTuple):
    """What a request goes without, for an experiment's sake. The next best take the places."""

    self_learned: bool = False  # the examples, and the patterns drawn from them
    item_ids: tuple[str, ...] = ()

    def covers(self, item: Item | ItemView) -> bool:
        return (self.self_learned and item.source in (SELF_LEARNED, "pattern-extraction")) or item.id in self.item_ids


_NOTHING = Withheld()


class Chooser:
    """For one agent, one scope and one prompt. It sees that scope's items, and those with no scope."""

    def __init__(
        self, projections: Projections, agent: Agent, scope: str | None, withheld: Withheld = _NOTHING
    ) -> None:
        self._state, self._store, self._index = projections.state, projections.state.store, projections.index
        self._agent, self._scope, self._withheld = agent, scope, withheld
        self._own = shelves.of_agent(agent.id)
        self._vectors: dict[str | None, Vector | None] = {}

    async def fill(self, brief: Brief) -> Basket:
        """Statements leave half of the tokens to the examples, but for the best lesson, and get what those leave."""
        agent, basket, k = self._agent, Basket(brief.max_tokens), brief.k
        if not (k and brief.prompt.strip()):
            return basket
        focus = await self.focus(brief.prompt)
        status = shelves.FROM_PEOPLE_ALONE if self._withheld.self_learned else "active"
        examples = [Shelf(self._own, s, status) for s in {self._scope, None} if agent.corpus.active[s]]
        share = 0.5 if examples else 1
        matching = holders_reaching(self._state, agent)
        taught = await self._ranked([self._own], shelves.TAUGHT, focus, k)
        learned = self._not_overruled(await self._ranked(matching, "knowledge", focus, k), taught)
        patterns = self._not_overruled(await self._ranked(matching, "pattern", focus, k), taught)

        passed_over: list[ItemView] = []

        def take(found: list[_Owned], most: int, first_share: float = share) -> int:
            taken, views, too_long = 0, self._views(found), list[ItemView]()
            while taken < most and (view := next(views, None)):
                if basket.add(view, share if taken or too_long else first_share):
                    taken += 1
                else:
                    too_long.append(view)
            passed_over.extend(too_long)
            return taken

        take(learned, k - take(taught, k - min(len(learned), k // 2), first_share=1))
        take(patterns, k)
        take(self._not_overruled(self._active(brief.item_ids), taught), k)
        if examples:
            await self._add_examples(basket, examples, focus, k)
        for view in passed_over:
            if sum(item.kind == view.kind for item in basket.items) < k and not basket.add(view) and view.skill_id:
                basket.add(_title_alone(view))
        return basket

    async def focus(self, prompt: str) -> str:
        await self._index.refresh(self._agent.id)
        return self._index.focus(self._agent.id, plain_text(prompt, "").prompt)

    async def conventions(self, about: str, most: int, budget: int) -> list[str]:
        """The taught knowledge that a judge should hold a text to."""
        chosen: list[str] = []
        for view in self._views(await self._ranked([self._own], shelves.TAUGHT, about, most)):
            if view.content and len(chosen) < most and (cost := tokens.cost(Text(view.content, ""))) <= budget:
                budget -= cost
                chosen.append(view.content)
        return chosen

    async def memories(self, prompt: str, most: int) -> list[ItemView]:
        """Every agent's, by meaning."""
        if not self._index.stock.shelves([shelves.EVERYONE], self._scope, "memory"):
            return []
        found = await self._ranked([shelves.EVERYONE], "memory", await self.focus(prompt), most, MEMORY_FLOOR)
        return list(self._views(found[:most]))

    async def _add_examples(self, basket: Basket, examples: list[Shelf], focus: str, k: int) -> None:
        agent, index, taken = self._agent, self._index, 0
        found = await search(examples, focus, k + _SPARE_HITS, RELEVANCE_FLOOR, index, self._withheld.item_ids)
        active = self._newer_first([i for i in map(agent.corpus.items.get, found) if i and i.status == "active"])
        for item in (item for item in active if not self._withheld.covers(item)):
            # Within one scope, a self-learned twin of a lesson has been retired already.
            lessons = [other for other in active if other.scope != item.scope and other.source in FROM_PEOPLE]
            if item.unvouched and self._is_close(item, lessons, agent.policy.duplicate_threshold):
                continue
            text = self._store.body(item.text, Text)
            its = index.focus(agent.id, text.prompt) if text else ""
            if text and await are_related(focus, its, LONG_PREAMBLE, RELEVANCE_FLOOR, index.embedder):
                taken += basket.add(item_view(self._state, agent, item, text))
                if taken == k:
                    return

    async def _ranked(
        self, holders: list[str], kind: str, focus: str, k: int, floor: float = _NO_FLOOR
    ) -> list[_Owned]:
        if not (stocked := self._index.stock.shelves(holders, self._scope, kind)):
            return []
        await self._index.refresh(STATEMENTS)
        found = self._active(await search(stocked, focus, k + _SPARE_HITS, floor, self._index))
        if kind != shelves.TAUGHT:
            return found
        return [(self._agent.id, item) for item in self._newer_first([item for _, item in found])]

    def _active(self, item_ids: Collection[str]) -> list[_Owned]:
        owned = self._store.owned(item_ids)
        found = (owned[item_id] for item_id in item_ids if item_id in owned)
        active = ((a, item) for a, item in found if item.status == "active" and item.scope in (self._scope, None))
        return [(agent_id, item) for agent_id, item in active if not self._withheld.covers(item)]

    def _newer_first(self, ranked: list[Item]) -> list[Item]:
        """Puts in front of each item the newer ones that it is in conflict with. Of many, that is only the newest."""
        ordered: dict[str, Item] = {}
        for item in ranked:
            newer = [rival for rival in self._agent.corpus.rivals(item) if rival.serial > item.serial]
            for each in [*(newer if len(newer) <= _FEW_RIVALS else newer[:1]), item]:
                ordered.setdefault(each.id, each)
        return list(ordered.values())

    def _not_overruled(self, learned: list[_Owned], taught: list[_Owned]) -> list[_Owned]:
        """A statement that is much like a lesson is left out, whether or not they agree."""
        lessons = [item for _, item in taught]
        return [(agent_id, item) for agent_id, item in learned if not self._is_close(item, lessons, ALIKE)]

    def _is_close(self, item: Item, others: list[Item], threshold: float) -> bool:
        vector = self._vector(item.vector) if others else None
        theirs = filter(None, (self._vector(other.vector) for other in others))
        return vector is not None and any(cosine(vector, its) > threshold for its in theirs)

    def _vector(self, key: str | None) -> Vector | None:
        if key not in self._vectors:
            self._vectors[key] = self._store.body(key, Vector)
        return self._vectors[key]

    def _views(self, found: Iterable[_Owned]) -> Iterator[ItemView]:
        for agent_id, item in found:
            if text := self._store.body(item.text, Text):
                yield item_view(self._state, self._state.agent(agent_id, self._agent.now), item, text)


def _title_alone(skill: ItemView) -> ItemView:
    """Half of a procedure could mislead, but its name and description tell the agent that there is one."""
    title = (skill.content or "").partition("\n")[0]
    return skill.model_copy(update={"content": f"{title}\n[The skill {skill.skill_id} is too long to show here.]"})
