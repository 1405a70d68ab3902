"""Gives an example that has no topic a cluster of prompts instead, for the cap on one topic."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from vitto.adapters.embeddings import DIMENSIONS, Array, array
from vitto.adapters.points import Shelf
from vitto.curation.agent import Agent
from vitto.curation.corpus import REPRESENTATIVES
from vitto.projections.index import ItemIndex
from vitto.projections.shelves import of_agent
from vitto.projections.store import Store
from vitto.projections.twins import NOMINEES, are_related, cosine
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, CLUSTER, Item
from vitto.schemas.keys import derived_id

KINDRED = 0.5
"""A prompt joins the cluster whose examples it is most like on average, if at least this much."""

_CLUSTERS_TRIED = 3
_LATEST_CLUSTERS = 500
_LEAST_SAMPLE, _SAMPLE = 8, 24
_WAY_TO_ONE = 0.4  # from a usual cosine of 0.17, this leads to `KINDRED`
_TEMPLATE = 16  # characters of whole sentences, as in "Translate this into French:"


class _Prompt(NamedTuple):
    focus: str
    vector: Vector


class Topics:
    """For one agent. It remembers what it has sorted, since those are not indexed yet."""

    def __init__(self, agent: Agent, index: ItemIndex, store: Store) -> None:
        self._agent, self._index, self._store = agent, index, store
        self._prompts: dict[str, _Prompt | None] = {}
        self._sorted: list[tuple[str | None, str, _Prompt]] = []
        self._threshold: float | None = None

    async def search(self, item_id: str, scope: str | None, focus: str, vector: Vector) -> str:
        """Like `cluster`, for a caller that has not looked for the neighbours."""
        await self._index.refresh(self._agent.id)
        shelves = [Shelf(of_agent(self._agent.id), scope, status) for status in ADMITTED]
        hits = await self._index.qdrant.nearest(shelves, array(vector), NOMINEES, KINDRED)
        return await self.cluster(item_id, scope, focus, vector, [hit.id for hit in hits])

    async def cluster(self, item_id: str, scope: str | None, focus: str, vector: Vector, neighbours: list[str]) -> str:
        """`neighbours` are the items close to it, the closest first."""
        best, likeness = self._new_cluster(item_id), 0.0
        for cluster, members in (await self._nominees(scope, vector, neighbours)).items():
            mean = fmean(cosine(vector, member.vector) for member in members)
            if mean >= likeness and await self._may_join(focus, members[0], mean):
                best, likeness = cluster, mean
        self._sorted.append((scope, best, _Prompt(focus, vector)))
        return best

    async def sort(self, scope: str | None, examples: Sequence[tuple[str, str, Vector]]) -> dict[str, str]:
        """Like `search` for many ids, focuses and vectors, at a cost that doesn't grow with the corpus."""
        corpus = self._agent.corpus
        latest = (
            (cluster, ids)
            for cluster, ids in reversed(corpus.representatives.items())
            if corpus.items[ids[0]].scope == scope
        )
        clusters = []
        for cluster, ids in list(islice(latest, _LATEST_CLUSTERS)):
            await asyncio.sleep(0)
            if members := await self._read(filter(None, map(corpus.items.get, ids))):
                clusters.append((cluster, members))
        centres = np.zeros((len(clusters) + len(examples), DIMENSIONS), np.float32)
        for row, (_, members) in enumerate(clusters):
            centres[row] = _centre(members)
        chosen = {}
        for item_id, focus, vector in examples:
            means = centres @ array(vector)
            row = int(means.argmax())
            if not (row < len(clusters) and await self._may_join(focus, clusters[row][1][0], float(means[row]))):
                row = len(clusters)
                clusters.append((self._new_cluster(item_id), []))
            cluster, members = clusters[row]
            if len(members) < REPRESENTATIVES:
                members.append(_Prompt(focus, vector))
                centres[row] = _centre(members)
            chosen[item_id] = cluster
        return chosen

    def _new_cluster(self, item_id: str) -> str:
        return CLUSTER + derived_id(item_id, self._agent.profile.revision)[:12]

    async def _may_join(self, focus: str, member: _Prompt, mean: float) -> bool:
        if mean < KINDRED or mean < await self._least_likeness():
            return False
        return await are_related(focus, member.focus, _TEMPLATE, KINDRED, self._index.embedder, background=True)

    async def _nominees(self, scope: str | None, vector: Vector, neighbours: list[str]) -> dict[str, list[_Prompt]]:
        corpus = self._agent.corpus
        near = [item for item in map(corpus.items.get, neighbours) if item and item.cluster and item.scope == scope]
        members: dict[str, list[_Prompt]] = {}
        for item in near:
            if item.cluster and item.cluster not in members and len(members) < _CLUSTERS_TRIED:
                ids = corpus.representatives.get(item.cluster, (item.id,))
                members[item.cluster] = await self._read(filter(None, map(corpus.items.get, ids)))
        fresh = [(cluster, prompt) for its, cluster, prompt in self._sorted if its == scope]
        close = {cluster for cluster, prompt in fresh if cosine(vector, prompt.vector) >= KINDRED}
        for cluster, prompt in fresh:
            if cluster in members or (cluster in close and cluster not in corpus.representatives):
                members.setdefault(cluster, []).append(prompt)
        return {cluster: prompts[:REPRESENTATIVES] for cluster, prompts in members.items() if prompts}

    async def _least_likeness(self) -> float:
        """Where all that people vouch for is much alike, the agent's whole field would otherwise be one topic."""
        if self._threshold is None:
            vouched = (i for i in self._agent.corpus.items.values() if i.status == "active" and not i.unvouched)
            sample = await self._read(islice((item for item in vouched if item.kind == "example"), _SAMPLE))
            self._threshold = KINDRED
            if len(sample) >= _LEAST_SAMPLE:
                vectors = np.array([array(prompt.vector) for prompt in sample])
                usual = float(np.quantile((vectors @ vectors.T)[np.triu_indices(len(sample), 1)], 0.25))
                self._threshold = max(KINDRED, usual + _WAY_TO_ONE * (1 - usual))
        return self._threshold

    async def _read(self, items: Iterable[Item]) -> list[_Prompt]:
        wanted = list(items)
        for item in wanted:
            if item.id not in self._prompts and (text := self._store.body(item.text, Text)):
                focus = self._index.focus(self._agent.id, text.prompt)
                self._prompts[item.id] = _Prompt(focus, await self._index.vector(item, focus))
        return list(filter(None, (self._prompts.get(item.id) for item in wanted)))


def _centre(members: list[_Prompt]) -> Array:
    """Its product with a vector is that vector's mean cosine to the members."""
    return np.array([array(member.vector) for member in members]).mean(axis=0)
