"""Finds the twins of many imports at once, at a cost that doesn't grow with what has been imported.

A curated file is full of prompts that differ in one word, with outputs to match. So an imported example is the twin
of another only if their prompts are the very same. With all else, it is compared as a lesson is.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from vitto.adapters.embeddings import array
from vitto.curation.agent import Agent
from vitto.projections.index import ItemIndex
from vitto.projections.store import Store
from vitto.projections.twins import NOMINEES, same_task, twin_threshold
from vitto.schemas.commands import Teach
from vitto.schemas.content import Text
from vitto.schemas.imports import ImportItem
from vitto.schemas.items import ADMITTED
from vitto.schemas.keys import Keyring

_HALF = 16  # of an id's digits
_LATEST_STATEMENTS = 1000
_ROUNDING = 0.999  # a vector's cosine with itself may fall short of 1


def import_id(keys: Keyring, agent_id: str, item: ImportItem, text: Text, digest: str) -> str:
    """An example's first half stands for its prompt, so the store's own index finds the imports that share one."""
    opening = (item.scope, text.prompt) if item.final_kind == "example" else digest
    return keys.digest("imported", agent_id, opening)[:_HALF] + keys.digest(agent_id, digest)[:_HALF]


async def of_imports(agent: Agent, imports: Sequence[Teach], index: ItemIndex, store: Store) -> list[tuple[str, ...]]:
    """For each, the twins that may say something else. All are of one scope and kind."""
    found = await _close(agent, imports, index, store)
    if imports[0].kind == "example":
        before = defaultdict[str, list[tuple[str, Text]]](list)
        for new, twins in zip(imports, found, strict=True):
            if not new.text.steps:  # two conversations may well open alike
                alike = [*_stored_alike(agent, new.item_id, store), *before[new.text.prompt][-NOMINEES:]]
                twins += [item_id for item_id, its in alike if not its.steps and its.output != new.text.output]
                before[new.text.prompt].append((new.item_id, new.text))
    return [tuple(twins[-NOMINEES:]) for twins in found]


def _stored_alike(agent: Agent, item_id: str, store: Store) -> list[tuple[str, Text]]:
    query = "select id from items where id > ?1 and id < ?1 || 'g' limit ?2"
    items = (agent.corpus.items.get(other) for (other,) in store.db.execute(query, [item_id[:_HALF], NOMINEES]))
    return [(item.id, text) for item in filter(None, items) if (text := store.body(item.text, Text))]


async def _close(agent: Agent, imports: Sequence[Teach], index: ItemIndex, store: Store) -> list[list[str]]:
    scope, kind, is_example = imports[0].scope, imports[0].kind, imports[0].kind == "example"
    peers = [i for i in agent.corpus.items.values() if i.kind == kind and i.scope == scope]
    imported = (item for item in reversed(peers) if item.source == "imported")
    compared = [item for item in peers if item.source != "imported" and (item.status in ADMITTED or item.trial)]
    others, vectors = [], []
    for item in [*compared, *islice(imported, 0 if is_example else _LATEST_STATEMENTS)]:
        await asyncio.sleep(0)
        if text := store.body(item.text, Text):
            others.append((item.id, text))
            focus = index.focus(agent.id, text.prompt) if is_example else text.prompt
            vectors.append(array(await index.vector(item, focus)))
    found, threshold = [list[str]() for _ in imports], twin_threshold(agent, kind)
    if others:
        cosines = np.array([array(new.vector) for new in imports]) @ np.array(vectors).T
        for row, column in np.argwhere(cosines > min(threshold, _ROUNDING)).tolist():
            ours, (item_id, its) = imports[row].text, others[column]
            if not is_example or (
                its.output != ours.output and await same_task(ours.prompt, its.prompt, threshold, index.embedder)
            ):
                found[row].append(item_id)
    return found
