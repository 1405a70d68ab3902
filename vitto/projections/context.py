"""Chooses the knowledge and the examples to put in front of a prompt."""

import numpy as np

from vitto.adapters.embeddings import Array, array
from vitto.adapters.qdrant import Shelf
from vitto.curation import tokens
from vitto.curation.agent import Agent
from vitto.curation.duplicates import LONG_PREAMBLE
from vitto.curation.preamble import own_parts
from vitto.formats.chat import example_messages, knowledge_message, plain_text, with_new_call_ids
from vitto.projections.index import ExampleIndex
from vitto.projections.items import item_view
from vitto.projections.search import search
from vitto.projections.store import Store
from vitto.schemas.content import Text
from vitto.schemas.items import Item
from vitto.schemas.replies import Context
from vitto.schemas.requests import ContextRequest

DEFAULT_K = 4
RELEVANCE_FLOOR = 0.35
"""The least cosine between a prompt and an example that is served for it."""

_SPARE_HITS = 12  # for those that turn out too long, or no longer active


async def assemble(agent: Agent, request: ContextRequest, index: ExampleIndex, store: Store) -> Context:
    """The most relevant active items of the request's scope, or of none, that fit its limits."""
    k = DEFAULT_K if request.k is None else request.k
    budget = agent.policy.context_tokens if request.max_tokens is None else request.max_tokens
    scope, context = request.scope or None, Context()
    if not (k and request.prompt.strip()):
        return context
    await index.refresh(agent.id)
    focus = index.focus(agent.id, plain_text(request.prompt, "").prompt)
    shelves = [Shelf(agent.id, s, "active") for s in {scope, None} if agent.corpus.active[s]]
    known = await knowledge(agent, scope, focus, k, budget // 2 if shelves else budget, index, store)
    context.knowledge = [item_view(agent, item, text, store) for item, text in known]
    context.tokens = sum(tokens.cost(text) for _, text in known)
    ranked = await search(shelves, focus, k + _SPARE_HITS, RELEVANCE_FLOOR, index) if shelves else []

    for item_id in ranked:
        item = agent.corpus.items.get(item_id)
        text = store.body(item.text, Text) if item and item.status == "active" else None
        if item is None or text is None or not await _related(focus, index.focus(agent.id, text.prompt), index):
            continue
        shown = with_new_call_ids(text, context.messages)
        if context.tokens + (cost := tokens.cost(shown)) <= budget:
            context.tokens += cost
            context.examples.append(item_view(agent, item, text, store))
            context.messages[:0] = example_messages(shown)  # the best stands next to the caller's prompt
            if len(context.examples) == k:
                break
    if known:
        context.messages.insert(0, knowledge_message([text.prompt for _, text in known]))
    return context


async def knowledge(
    agent: Agent, scope: str | None, prompt: str, most: int, budget: int, index: ExampleIndex, store: Store
) -> list[tuple[Item, Text]]:
    """Best first, with no floor: a rule such as "always use OnPush" needn't resemble a task that it governs."""
    shelves = [Shelf(agent.id, s, "active", "knowledge") for s in {scope, None} if agent.corpus.knowledge[s]]
    if not shelves:
        return []
    await index.refresh(agent.id)
    chosen: list[tuple[Item, Text]] = []
    for item in filter(None, map(agent.corpus.items.get, await search(shelves, prompt, most + _SPARE_HITS, -1, index))):
        text = store.body(item.text, Text) if item.status == "active" else None
        if text and len(chosen) < most and (cost := tokens.cost(text)) <= budget:
            budget -= cost
            chosen.append((item, text))
    return chosen


async def _related(first: str, second: str, index: ExampleIndex) -> bool:
    """False if all that two prompts have in common is a preamble that too few examples yet show to be one."""
    own = own_parts(first, second, LONG_PREAMBLE) if min(len(first), len(second)) > LONG_PREAMBLE else None
    if own is None or own == (first, second) or not all(own):
        return True
    vectors: list[Array] = [array(vector) for vector in await index.embedder.embed(list(own))]
    return bool(np.dot(*vectors) >= RELEVANCE_FLOOR)
