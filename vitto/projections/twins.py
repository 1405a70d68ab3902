"""Finds the items that a candidate would duplicate. Qdrant nominates; `curation.duplicates` decides."""

from collections.abc import Sequence

import numpy as np

from vitto.adapters.embeddings import Embedder, array
from vitto.adapters.qdrant import Shelf
from vitto.curation.agent import Agent
from vitto.curation.duplicates import compare
from vitto.projections.index import ExampleIndex
from vitto.projections.store import Store
from vitto.schemas.content import Text, Vector
from vitto.schemas.inbox import Finding
from vitto.schemas.items import ADMITTED, Item

_NOMINEES = 16


async def examine(agent: Agent, candidates: Sequence[Item], index: ExampleIndex, store: Store) -> list[Finding]:
    """Compares each candidate with the admitted items, those on trial, and the candidates before it.

    A scoped candidate is also compared with the unscoped examples, since its scope is served those too.
    An unscoped candidate beside it does not count: that one can only go to review.
    """
    threshold = agent.policy.duplicate_threshold
    texts = {item.id: store.body(item.text, Text) for item in candidates}
    readable = [(item, text.prompt) for item in candidates if (text := texts[item.id])]
    # Taken before the index is refreshed, so that an item whose trial ends meanwhile is in one or the other.
    on_trial = (agent.corpus.items[item_id] for item_id in agent.corpus.on_trial)
    stored = [(item, store.body(item.text, Text), store.body(item.vector, Vector)) for item in on_trial]
    earlier = [(item, text.prompt, vector) for item, text, vector in stored if text and vector]
    await index.refresh(agent.id)
    vectors = await index.embedder.embed([index.focus(agent.id, prompt) for _, prompt in readable], background=True)

    findings = [Finding(item_id, None) for item_id, text in texts.items() if text is None]
    for (item, prompt), vector in zip(readable, vectors, strict=True):
        twins = []
        if threshold < 1:
            shelves = [Shelf(agent.id, item.scope, status) for status in ADMITTED]
            shelves.append(Shelf(agent.id, None, "active"))
            for hit in index.qdrant.nearest(shelves, array(vector), _NOMINEES, threshold):
                other = agent.corpus.items.get(hit.id)
                text = store.body(other.text, Text) if other else None
                if text and await _same_task(prompt, text.prompt, threshold, index.embedder):
                    twins.append(hit.id)
                    break
            for other, other_prompt, other_vector in earlier:
                close = other.scope == item.scope and _cosine(vector, other_vector) > threshold
                if close and await _same_task(prompt, other_prompt, threshold, index.embedder):
                    twins.append(other.id)
        earlier.append((item, prompt, vector))
        findings.append(Finding(item.id, vector, tuple(twins)))
    return findings


async def _same_task(first: str, second: str, threshold: float, embedder: Embedder) -> bool:
    comparison = compare(first, second, threshold)
    if isinstance(comparison, bool):
        return comparison
    vectors = await embedder.embed([comparison.first, comparison.second], background=True)
    return _cosine(*vectors) > comparison.threshold


def _cosine(first: Vector, second: Vector) -> float:
    return float(np.dot(array(first), array(second)))
