"""Finds the items that say much the same as another. Qdrant nominates; `curation.duplicates` decides."""

from collections.abc import Sequence

import numpy as np

from vitto.adapters.embeddings import Embedder, array
from vitto.adapters.qdrant import Shelf
from vitto.curation.agent import Agent
from vitto.curation.duplicates import compare
from vitto.projections.index import STATEMENTS, ItemIndex
from vitto.projections.shelves import kind_of, of_agent
from vitto.projections.store import Store
from vitto.schemas.commands import Finding
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, Item

ALIKE = 0.8
"""Two statements that are closer than this are about the same thing, and may or may not agree."""

_NOMINEES = 16


async def examine(agent: Agent, candidates: Sequence[Item], index: ItemIndex, store: Store) -> list[Finding]:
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
            shelves = [Shelf(of_agent(agent.id), item.scope, status) for status in ADMITTED]
            shelves.append(Shelf(of_agent(agent.id), None, "active"))
            for hit in index.qdrant.nearest(shelves, array(vector), _NOMINEES, threshold):
                other = agent.corpus.items.get(hit.id)
                text = store.body(other.text, Text) if other else None
                if text and await _same_task(prompt, text.prompt, threshold, index.embedder):
                    twins.append(hit.id)
                    break
            for other, other_prompt, other_vector in earlier:
                close = other.scope == item.scope and cosine(vector, other_vector) > threshold
                if close and await _same_task(prompt, other_prompt, threshold, index.embedder):
                    twins.append(other.id)
        earlier.append((item, prompt, vector))
        findings.append(Finding(item.id, vector, tuple(twins)))
    return findings


async def near(agent: Agent, item: Item, index: ItemIndex, store: Store) -> list[tuple[Item, Text]]:
    """An item's twins in its own agent, scope and kind: those admitted, and those on trial."""
    is_example = item.kind == "example"
    threshold = min(agent.policy.duplicate_threshold, 1 if is_example else ALIKE)
    if (text := store.body(item.text, Text)) is None:
        return []
    nominees = list(agent.corpus.on_trial) if is_example else []
    await index.refresh(agent.id if is_example else STATEMENTS)
    vector = await index.vector(item, index.focus(agent.id, text.prompt) if is_example else text.prompt)
    shelves = [Shelf(of_agent(agent.id), item.scope, status, kind_of(item)) for status in ADMITTED]
    nominees += [hit.id for hit in index.qdrant.nearest(shelves, array(vector), _NOMINEES, min(threshold, 0.999))]
    twins = []
    for other in filter(None, map(agent.corpus.items.get, dict.fromkeys(nominees))):
        if other.id == item.id or other.scope != item.scope or not (its := store.body(other.text, Text)):
            continue
        focus = index.focus(agent.id, its.prompt) if is_example else its.prompt
        close = its.prompt == text.prompt or cosine(vector, await index.vector(other, focus)) > threshold
        if close and (not is_example or await _same_task(text.prompt, its.prompt, threshold, index.embedder)):
            twins.append((other, its))
    return twins


async def older_twins(agent: Agent, item: Item, index: ItemIndex, store: Store) -> list[Item]:
    """The active ones, newest first. Those of an example or of a lesson were found when it came."""
    if item.status != "active":
        return []
    if item.kind == "example" or item.source in FROM_PEOPLE:
        twins = agent.corpus.rivals(item)
    else:
        twins = [twin for twin, _ in await near(agent, item, index, store) if twin.status == "active"]
    return sorted((twin for twin in twins if twin.serial < item.serial), key=lambda twin: -twin.serial)


async def _same_task(first: str, second: str, threshold: float, embedder: Embedder) -> bool:
    comparison = compare(first, second, threshold)
    if isinstance(comparison, bool):
        return comparison
    vectors = await embedder.embed([comparison.first, comparison.second], background=True)
    return cosine(*vectors) > comparison.threshold


def cosine(first: Vector, second: Vector) -> float:
    return float(np.dot(array(first), array(second)))
