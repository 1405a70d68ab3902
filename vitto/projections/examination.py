"""Looks at a candidate before the gate: is it an echo, a banned text or a duplicate, and what is its topic?"""

from vitto.adapters.embeddings import array
from vitto.adapters.points import Shelf
from vitto.curation.agent import Agent
from vitto.curation.echoes import is_echo, is_repeat
from vitto.projections.index import ItemIndex
from vitto.projections.shelves import BANNED, of_agent
from vitto.projections.store import Store
from vitto.projections.topics import KINDRED, Topics
from vitto.projections.twins import ALIKE, NOMINEES, cosine, same_task
from vitto.schemas.commands import Finding
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, Item, Refusal

_SAME = 0.999


class Examiner:
    """Compares each candidate with the admitted items, those on trial, and the candidates that it saw before.

    A scoped candidate is also compared with the unscoped examples, since its scope is served those too.
    An unscoped candidate beside it does not count: that one can only go to review.
    """

    def __init__(self, agent: Agent, index: ItemIndex, store: Store) -> None:
        self._agent, self._index, self._store = agent, index, store
        self._threshold, self._topics = agent.policy.duplicate_threshold, Topics(agent, index, store)
        # Taken before the index is refreshed, so that an item whose trial ends meanwhile is in one or the other.
        on_trial = (agent.corpus.items[item_id] for item_id in sorted(agent.corpus.on_trial))
        stored = [(item, store.body(item.text, Text), store.body(item.vector, Vector)) for item in on_trial]
        self._earlier = [(item, text, vector) for item, text, vector in stored if text and vector]

    async def examine(self, item: Item) -> Finding:
        index, holder = self._index, of_agent(self._agent.id)
        if (text := self._store.body(item.text, Text)) is None:
            return Finding(item.id, None)
        await index.refresh(self._agent.id)
        vector = await index.vector(item, focus := index.focus(self._agent.id, text.prompt))
        if objection := await self._echo(item, text) or await self._ban(item, text, vector):
            return Finding(item.id, vector, objection=objection)

        shelves = [*(Shelf(holder, item.scope, status) for status in ADMITTED), Shelf(holder, None, "active")]
        hits = await index.qdrant.nearest(shelves, array(vector), NOMINEES, -1)
        if self._threshold < 1:
            for hit in (hit for hit in hits if hit.cosine >= self._threshold):
                other = self._agent.corpus.items.get(hit.id)
                its = self._store.body(other.text, Text) if other else None
                if its and await self._same(text, its, self._threshold):
                    return Finding(item.id, vector, (hit.id,), neighbour=(hit.id, round(hit.cosine, 3)))

        twins, near = [], {hit.id: hit.cosine for hit in hits}
        for other, its, its_vector in self._earlier:
            likeness = cosine(vector, its_vector) if other.scope == item.scope else -1
            if other.scope == item.scope:
                near[other.id] = likeness
            close = self._threshold < 1 and likeness > self._threshold
            if close and await self._same(text, its, self._threshold):
                twins.append(other.id)
        self._earlier.append((item, text, vector))
        closest, cluster = sorted(near, key=lambda other: (other not in twins, -near[other], other)), None
        if not (item.topic or item.cluster):
            kindred = [other for other in closest if near[other] >= KINDRED]
            cluster = await self._topics.cluster(item.id, item.scope, focus, vector, kindred)
        neighbour = (closest[0], round(near[closest[0]], 3)) if closest else None
        return Finding(item.id, vector, tuple(twins), cluster=cluster, neighbour=neighbour)

    async def _echo(self, item: Item, text: Text) -> Refusal | None:
        """Even of an example that has been retired since."""
        for served in self._store.items(item.context).values():
            its = self._store.body(served.text, Text) if served.kind == "example" else None
            if its and is_echo(text.output, its.output) and await self._same(text, its, min(self._threshold, ALIKE)):
                return "echo"
        return None

    async def _ban(self, item: Item, text: Text, vector: Vector) -> Refusal | None:
        """Another output for the same prompt may be the right one, and is let through."""
        if not self._agent.corpus.banned:
            return None
        shelves = [Shelf(of_agent(self._agent.id), scope, BANNED) for scope in {item.scope, None}]
        threshold = min(self._threshold, _SAME)
        hits = await self._index.qdrant.nearest(shelves, array(vector), 4 * NOMINEES, threshold)
        for banned in self._store.items([hit.id for hit in hits]).values():
            its = self._store.body(banned.text, Text) if banned.banned else None
            if its and is_repeat(text.output, its.output) and await self._same(text, its, threshold):
                return banned.ban
        return None

    async def _same(self, first: Text, second: Text, threshold: float) -> bool:
        return await same_task(first.prompt, second.prompt, threshold, self._index.embedder)
