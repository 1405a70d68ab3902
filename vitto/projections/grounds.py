"""Why each item is in a context, and why the closest of the others are not."""

from vitto.adapters.embeddings import array
from vitto.curation.agent import Agent
from vitto.curation.coverage import RELEVANCE_FLOOR
from vitto.projections import finding, shelves
from vitto.projections.basket import Basket
from vitto.projections.context import MEMORY_FLOOR
from vitto.projections.folder import Projections
from vitto.projections.items import holders_reaching, item_view
from vitto.projections.search import search
from vitto.schemas.content import Vector
from vitto.schemas.insights import Considered, Preview
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, Kind
from vitto.schemas.replies import Context, ItemView

_SEARCHED, _MOST_LEFT_OUT = 40, 6
_FLOORS: dict[Kind, float] = {"example": RELEVANCE_FLOOR, "memory": MEMORY_FLOOR}
_PLURALS: dict[Kind, str] = {
    "example": "examples",
    "knowledge": "pieces of knowledge",
    "pattern": "patterns",
    "memory": "memories",
}


class Grounds:
    """For one request. They are worked out after the fact, so a plugin's doing shows only as what no rule explains."""

    def __init__(self, projections: Projections, agent: Agent, scope: str | None, k: int, max_tokens: int) -> None:
        self._state, self._index = projections.state, projections.index
        self._agent, self._scope, self._k, self._max_tokens = agent, scope, k, max_tokens

    async def of(self, context: Context, focus: str) -> Preview:
        state, agent = self._state, self._agent
        served = [*context.knowledge, *context.patterns, *context.memories, *context.examples]
        among = shelves.having([*holders_reaching(state, agent), shelves.EVERYONE], None)
        cosines = await search(among, focus, _SEARCHED, finding.FLOOR, self._index)
        (asked,) = await self._index.embedder.embed([focus])

        taken = {item.id for item in served}
        owned = state.store.owned(cosines)
        others = [owned[i] for i in cosines if i not in taken and i in owned and owned[i][1].status in ADMITTED]
        left_out = [item_view(state, state.agent(a, agent.now), item) for a, item in others[:_MOST_LEFT_OUT]]

        def considered(item: ItemView) -> Considered:
            cosine = cosines[item.id] if item.id in cosines else self._cosine(item, asked)
            tokens = Basket.of([item], 1 << 62).context().tokens
            alike = [other.id for other in served if other.kind == item.kind]
            if item.id in taken:
                why = self._why(item, alike.index(item.id) + 1)
            else:
                why = self._why_not(item, cosine, len(alike), context.tokens + tokens)
            return Considered(item=item, similarity=cosine, tokens=tokens, why=why)

        return Preview(
            served=list(map(considered, served)),
            left_out=list(map(considered, left_out)),
            messages=context.messages,
            tokens=context.tokens,
            max_tokens=self._max_tokens,
        )

    def _cosine(self, view: ItemView, asked: Vector) -> float:
        item = self._state.item(view.id)
        vector = self._state.store.body(item.vector, Vector) if item else None
        return float(array(vector) @ array(asked)) if vector else 0

    def _why(self, item: ItemView, rank: int) -> str:
        if item.kind == "example":
            why = f"Its prompt is number {rank} among the examples, by meaning and by words."
        elif item.kind == "memory":
            why = "It is a past decision on much the same matter. Any agent may recall one."
        elif item.source in FROM_PEOPLE:
            why = "A person taught it. Lessons come first, and needn't resemble the task."
        elif item.agent_id == self._agent.id:
            why = f"It is among the agent's closest {_PLURALS[item.kind]}, which needn't resemble the task."
        else:
            why = "One of its tags is among the agent's specializations."
        if item.conflicts_with:
            why += " It may conflict with another lesson, and the newer goes first."
        return why + " The guard is testing it, so half of the requests go without it." * item.suspect

    def _why_not(self, item: ItemView, cosine: float, alike: int, tokens: int) -> str:
        if item.scope not in (None, self._scope):
            return f"It is served only in the scope {item.scope}."
        if item.status == "review":
            return "It waits in review."
        if cosine < _FLOORS.get(item.kind, -1):
            return f"Its similarity is below {_FLOORS[item.kind]}, the least for {_PLURALS[item.kind]}."
        if item.suspect:
            return "The guard is testing it, so half of the requests go without it."
        if alike >= self._k:
            return f"Others took the places for {_PLURALS[item.kind]}, since k is {self._k}."
        if tokens > self._max_tokens:
            return f"It doesn't fit in what is left of {self._max_tokens:,} tokens."
        return "A lesson overrules it, only a shared preamble makes it alike, or a plugin left it out."
