"""Chooses the examples to put in front of a prompt."""

import numpy as np

from vitto.adapters.embeddings import Array, array
from vitto.adapters.qdrant import Shelf
from vitto.curation import tokens
from vitto.curation.agent import Agent
from vitto.curation.duplicates import LONG_PREAMBLE
from vitto.curation.preamble import own_parts, pieces
from vitto.formats.chat import example_messages, plain_text, with_new_call_ids
from vitto.projections.index import ExampleIndex
from vitto.projections.items import item_view
from vitto.projections.store import Store
from vitto.schemas.content import Text
from vitto.schemas.replies import Context
from vitto.schemas.requests import ContextRequest

DEFAULT_K = 4
RELEVANCE_FLOOR = 0.35
"""The least cosine between a prompt and an example that is served for it."""

_WORDS_WEIGHT = 0.15  # what the best BM25 match adds to its cosine
_SPARE_HITS = 12  # for those that turn out too long, or no longer active
_LAST_WORDS = 40


async def assemble(agent: Agent, request: ContextRequest, index: ExampleIndex, store: Store) -> Context:
    """The most relevant active examples of the request's scope, or of none, that fit its limits."""
    k = DEFAULT_K if request.k is None else request.k
    budget = agent.policy.context_tokens if request.max_tokens is None else request.max_tokens
    scopes = [scope for scope in {request.scope or None, None} if agent.corpus.active[scope]]
    if not (k and scopes and request.prompt.strip()):
        return Context()
    await index.refresh(agent.id)
    focus = index.focus(agent.id, plain_text(request.prompt, "").prompt)
    ranked = await _search([Shelf(agent.id, scope, "active") for scope in scopes], focus, k + _SPARE_HITS, index)

    context = Context()
    for item_id in ranked:
        item = agent.corpus.items.get(item_id)
        text = store.body(item.text, Text) if item and item.status == "active" else None
        if item is None or text is None or not await _related(focus, index.focus(agent.id, text.prompt), index):
            continue
        shown = with_new_call_ids(text, context.messages)
        if context.tokens + (cost := tokens.cost(shown)) <= budget:
            context.tokens += cost
            context.examples.append(item_view(agent, item, text))
            context.messages[:0] = example_messages(shown)  # the best stands next to the caller's prompt
            if len(context.examples) == k:
                break
    return context


async def _search(shelves: list[Shelf], focus: str, limit: int, index: ExampleIndex) -> list[str]:
    """Fuses the two searches by adding BM25, scaled to its best match, to the cosine."""
    views = [array(vector) for vector in await index.embedder.embed(_views(focus))]
    cosines: dict[str, float] = {}
    matches = index.qdrant.matching(shelves, focus, views[0], limit)
    for hit in matches + [hit for view in views for hit in index.qdrant.nearest(shelves, view, limit, RELEVANCE_FLOOR)]:
        cosines[hit.id] = max(hit.cosine, cosines.get(hit.id, -1))
    words = {hit.id: hit.bm25 / matches[0].bm25 for hit in matches if hit.bm25 > 0}
    relevant = [item_id for item_id, cosine in cosines.items() if cosine >= RELEVANCE_FLOOR]
    return sorted(relevant, key=lambda i: (-round(cosines[i] + _WORDS_WEIGHT * words.get(i, 0), 5), i))


def _views(focus: str) -> list[str]:
    """A long prompt is also searched by its last words: the rest may be a preamble that no example has."""
    if len(focus) < 2 * LONG_PREAMBLE:
        return [focus]
    last = pieces(focus.strip().rsplit("\n", 1)[-1])
    ending = last.pop()
    while last and len(ending) < _LAST_WORDS:
        ending = f"{last.pop()} {ending}"
    return [focus, ending]


async def _related(first: str, second: str, index: ExampleIndex) -> bool:
    """False if all that two prompts have in common is a preamble that too few examples yet show to be one."""
    own = own_parts(first, second, LONG_PREAMBLE) if min(len(first), len(second)) > LONG_PREAMBLE else None
    if own is None or own == (first, second) or not all(own):
        return True
    vectors: list[Array] = [array(vector) for vector in await index.embedder.embed(list(own))]
    return bool(np.dot(*vectors) >= RELEVANCE_FLOOR)
