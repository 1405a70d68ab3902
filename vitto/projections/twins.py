"""Finds the items that say much the same as another. Qdrant nominates; `curation.duplicates` decides."""

import asyncio

import numpy as np

from vitto.adapters.embeddings import Embedder, array
from vitto.adapters.points import Shelf
from vitto.curation.agent import Agent
from vitto.curation.duplicates import compare
from vitto.curation.preamble import own_parts
from vitto.projections.index import STATEMENTS, ItemIndex
from vitto.projections.shelves import kind_of, of_agent
from vitto.projections.store import Store
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, Item, Kind

ALIKE = 0.8
"""Two statements that are closer than this are about the same thing, and may or may not agree."""

NOMINEES = 16


def twin_threshold(agent: Agent, kind: Kind) -> float:
    return min(agent.policy.duplicate_threshold, 1 if kind == "example" else ALIKE)


async def near(agent: Agent, item: Item, index: ItemIndex, store: Store) -> list[tuple[Item, Text]]:
    """An item's twins in its own agent, scope and kind: those admitted, and those on trial."""
    await asyncio.sleep(0)  # nothing below need wait, and a replay or a review asks for thousands in a row
    is_example = item.kind == "example"
    threshold = twin_threshold(agent, item.kind)
    if (text := store.body(item.text, Text)) is None:
        return []
    nominees = list(agent.corpus.on_trial) if is_example else []
    await index.refresh(agent.id if is_example else STATEMENTS)
    vector = await index.vector(item, index.focus(agent.id, text.prompt) if is_example else text.prompt)
    shelves = [Shelf(of_agent(agent.id), item.scope, status, kind_of(item)) for status in ADMITTED]
    nominees += [hit.id for hit in await index.qdrant.nearest(shelves, array(vector), NOMINEES, min(threshold, 0.999))]
    twins = []
    for other in filter(None, map(agent.corpus.items.get, dict.fromkeys(nominees))):
        if other.id == item.id or other.scope != item.scope or not (its := store.body(other.text, Text)):
            continue
        focus = index.focus(agent.id, its.prompt) if is_example else its.prompt
        close = its.prompt == text.prompt or cosine(vector, await index.vector(other, focus)) > threshold
        if close and (not is_example or await same_task(text.prompt, its.prompt, threshold, index.embedder)):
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


async def same_task(first: str, second: str, threshold: float, embedder: Embedder) -> bool:
    comparison = compare(first, second, threshold)
    if isinstance(comparison, bool):
        return comparison
    vectors = await embedder.embed([comparison.first, comparison.second], background=True)
    return cosine(*vectors) > comparison.threshold


async def are_related(
    first: str, second: str, least_shared: int, floor: float, embedder: Embedder, background: bool = False
) -> bool:
    """False if all that two close prompts have in common is a preamble that too few examples yet show to be one."""
    own = own_parts(first, second, least_shared) if min(len(first), len(second)) > least_shared else None
    if own is None or own == (first, second) or not all(own):
        return True
    return cosine(*await embedder.embed(list(own), background=background)) >= floor


def cosine(first: Vector, second: Vector) -> float:
    return float(np.dot(array(first), array(second)))
