"""Ranks items by meaning and by words."""

from collections.abc import Sequence

from vitto.adapters.embeddings import array
from vitto.adapters.points import Among
from vitto.curation.duplicates import LONG_PREAMBLE
from vitto.curation.preamble import pieces
from vitto.projections.index import ItemIndex

_WORDS_WEIGHT = 0.15  # what the best BM25 match adds to its cosine
_STANDING_OUT = 2.5  # a match far ahead of the next has a rare word, such as an error code, that vectors blur
_LAST_WORDS = 40


async def search(
    shelves: Among, focus: str, limit: int, floor: float, index: ItemIndex, without: Sequence[str] = ()
) -> dict[str, float]:
    """Each item's cosine, best first. It fuses two searches by adding BM25, scaled to its best match, to that."""
    matches = await index.qdrant.matching(shelves, focus, limit, without)  # first, as the vectors may be under way
    vectors = [array(vector) for vector in await index.embedder.embed(views(focus))]
    cosines = {match.id: float(match.vector @ vectors[0]) for match in matches}
    for vector in vectors:
        for hit in await index.qdrant.nearest(shelves, vector, limit, floor, without, exact=False):
            cosines[hit.id] = max(hit.cosine, cosines.get(hit.id, -1))
    words = {hit.id: hit.bm25 / matches[0].bm25 for hit in matches if hit.bm25 > 0}
    if len(words) > 1:
        words[matches[0].id] += _STANDING_OUT * (1 - words[matches[1].id])
    relevant = [item_id for item_id, cosine in cosines.items() if cosine >= floor]
    relevant.sort(key=lambda i: (-round(cosines[i] + _WORDS_WEIGHT * words.get(i, 0), 5), i))
    return {item_id: cosines[item_id] for item_id in relevant}


def views(focus: str) -> list[str]:
    """A long prompt is also searched by its last words: the rest may be a preamble that no example has."""
    if len(focus) < 2 * LONG_PREAMBLE:
        return [focus]
    last = pieces(focus.strip().rsplit("\n", 1)[-1])
    ending = last.pop()
    while last and len(ending) < _LAST_WORDS:
        ending = f"{last.pop()} {ending}"
    return [focus, ending]
