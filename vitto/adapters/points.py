"""What the two kinds of Qdrant have in common: the index's contract, and how an item stands in it."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import qdrant_edge as edge
from msgspec.json import decode

from vitto.adapters.embeddings import Array
from vitto.schemas.records import encode

DENSE, WORDS = "dense", "words"
INDEXED = _SHELF, _FACETS = "shelf", "facets"
_ITEM = "item"
PAGE = 256
_MAX_WORDS_TEXT = 4000


class Shelf(NamedTuple):
    """The items of one holder, scope, status and kind. Every search names the shelves that it may see."""

    holder: str
    scope: str | None
    status: str
    kind: str = "example"


@dataclass(frozen=True)
class Facets:
    """The points that have a facet from each group, whatever their shelves. For people, who see every scope."""

    groups: Sequence[Sequence[str]]


Among = Sequence[Shelf] | Facets


class Point(NamedTuple):
    id: str
    shelves: Sequence[Shelf]
    vector: Array
    text: str
    item_id: str | None = None  # the item that a hit on it stands for, if not `id`
    facets: Sequence[str] = ()


class Hit(NamedTuple):
    id: str
    cosine: float


class Match(NamedTuple):
    id: str
    bm25: float
    vector: Array


class Stored(NamedTuple):
    id: str
    item_id: str
    shelves: frozenset[Shelf]
    vector: Array
    facets: frozenset[str]


class Index(Protocol):
    """Dense and BM25 search over the admitted items. With a server, each call may raise `UnavailableError`."""

    async def put(self, points: Iterable[Point]) -> None: ...

    async def remove(self, ids: Sequence[str]) -> None: ...

    async def nearest(
        self, among: Among, vector: Array, limit: int, least: float, without: Sequence[str] = (), exact: bool = True
    ) -> list[Hit]:
        """A missed neighbour could be a twin admitted. Where it could not, many points may be searched by a graph."""

    async def matching(self, among: Among, text: str, limit: int, without: Sequence[str] = ()) -> list[Match]:
        """The best by BM25."""

    def __len__(self) -> int: ...

    async def has(self, point_id: str) -> bool: ...

    def pages(self) -> AsyncIterator[list[Stored]]:
        """All points. Each page is read when it is asked for."""

    async def rewrite(self) -> None:
        """Copies the points to a new home, so that none that was removed is left on disk. Writes may go on."""

    async def link(self) -> None:
        """Adds the newer points to the graph, if they are many. Reads and writes may go on."""

    async def is_there(self) -> bool:
        """False if it has been deleted behind our back."""

    def flush(self) -> None: ...

    def close(self) -> None: ...


class Words:
    def __init__(self) -> None:
        self._bm25 = edge.Bm25(edge.Bm25Config(avg_len=32, tokenizer=edge.TokenizerType.Multilingual))

    def of_document(self, text: str) -> edge.SparseVector:
        return self._bm25.embed_document(text[-_MAX_WORDS_TEXT:])

    def of_query(self, text: str) -> edge.SparseVector:
        return self._bm25.embed_query(text[-_MAX_WORDS_TEXT:])


def payload(point: Point) -> dict[str, Any]:
    return {_SHELF: list(map(_label, point.shelves)), _ITEM: point.item_id, _FACETS: list(point.facets)}


def conditions(among: Among) -> list[tuple[str, list[str]]]:
    """Each field that a search filters on, with the values of which a point must have one."""
    if isinstance(among, Facets):
        return [(_FACETS, list(group)) for group in among.groups]
    return [(_SHELF, list(map(_label, among)))]


def wanted_payload(among: Among) -> list[str] | bool:
    return [_ITEM] if isinstance(among, Facets) or any(shelf.kind != "example" for shelf in among) else False


def nearest_hits(found: Iterable[Any]) -> list[Hit]:
    return _best_of_each(Hit(_item_id(point), point.score) for point in found)


def matches(found: Iterable[Any]) -> list[Match]:
    return _best_of_each(Match(_item_id(point), point.score, _vector(point)) for point in found)


def stored(record: Any) -> Stored:
    shelves = frozenset(Shelf(*decode(shelf)) for shelf in record.payload[_SHELF])
    return Stored(_hex(record.id), _item_id(record), shelves, _vector(record), frozenset(record.payload[_FACETS]))


def _vector(point: Any) -> Array:
    return np.array(point.vector[DENSE], np.float32)


def _label(shelf: Shelf) -> str:
    return encode(tuple(shelf)).decode()


def _hex(point_id: object) -> str:
    return str(point_id).replace("-", "")


def _item_id(point: Any) -> str:
    return (point.payload or {}).get(_ITEM) or _hex(point.id)


def _best_of_each[H: (Hit, Match)](hits: Iterable[H]) -> list[H]:
    best: dict[str, H] = {}
    for hit in hits:
        best.setdefault(hit.id, hit)
    return list(best.values())
