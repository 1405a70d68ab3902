"""Qdrant's in-process engine, Edge: dense and BM25 search over the admitted items."""

import asyncio
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import qdrant_edge as edge
from msgspec.json import decode

from vitto.adapters.embeddings import DIMENSIONS, Array
from vitto.schemas.records import encode

_DENSE, _WORDS, _SHELF, _ITEM, _FACETS = "dense", "words", "shelf", "item", "facets"
_MAX_WORDS_TEXT = 4000
_PAGE = 256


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
    bm25: float = 0


class Stored(NamedTuple):
    id: str
    item_id: str
    shelves: frozenset[Shelf]
    vector: Array
    facets: frozenset[str]


class EdgeIndex:
    def __init__(self, folder: Path) -> None:
        self._bm25 = edge.Bm25(edge.Bm25Config(avg_len=32, tokenizer=edge.TokenizerType.Multilingual))
        self._folder = folder
        self._successor: edge.EdgeShard | None = None
        for leftover in (folder.with_suffix(".new"), folder.with_suffix(".old")):
            shutil.rmtree(leftover, ignore_errors=True)
        self._shard = edge.EdgeShard.load(str(folder)) if folder.exists() else _create(folder)

    def put(self, points: Iterable[Point]) -> None:
        rows = [
            edge.Point(
                UUID(point.id),
                {
                    _DENSE: point.vector.tolist(),
                    _WORDS: self._bm25.embed_document(point.text[-_MAX_WORDS_TEXT:]),
                },
                {_SHELF: list(map(_label, point.shelves)), _ITEM: point.item_id, _FACETS: list(point.facets)},
            )
            for point in points
        ]
        if rows:
            self._update(edge.UpdateOperation.upsert_points(rows))

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self._update(edge.UpdateOperation.delete_points([UUID(item_id) for item_id in ids]))

    def nearest(
        self, shelves: Among, vector: Array, limit: int, least: float, without: Sequence[str] = ()
    ) -> list[Hit]:
        """An exact search, since a missed neighbour would be a twin admitted."""
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(vector.tolist(), using=_DENSE),
            filter=_on(shelves, without),
            score_threshold=least,
            params=edge.SearchParams(exact=True),
            with_payload=_payload(shelves),
        )
        return _best_of_each(Hit(_item_id(point), point.score) for point in self._shard.query(request))

    def matching(self, shelves: Among, text: str, vector: Array, limit: int, without: Sequence[str] = ()) -> list[Hit]:
        """The best by BM25, each with its cosine to `vector` too."""
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(self._bm25.embed_query(text[-_MAX_WORDS_TEXT:]), using=_WORDS),
            filter=_on(shelves, without),
            with_vector=[_DENSE],
            with_payload=_payload(shelves),
        )
        points: list[Any] = self._shard.query(request)
        return _best_of_each(Hit(_item_id(p), float(np.dot(p.vector[_DENSE], vector)), p.score) for p in points)

    def __len__(self) -> int:
        return self._shard.count(edge.CountRequest(exact=True))

    def has(self, point_id: str) -> bool:
        return bool(self._shard.retrieve([UUID(point_id)], False, False))

    def pages(self) -> Iterator[list[Stored]]:
        """All points. Each page is read when it is asked for."""
        for records in self._scroll([_DENSE]):
            yield [
                Stored(
                    _hex(r.id),
                    _item_id(r),
                    frozenset(Shelf(*decode(s)) for s in r.payload[_SHELF]),
                    np.array(r.vector[_DENSE], np.float32),
                    frozenset(r.payload[_FACETS]),
                )
                for r in records
            ]

    async def rewrite(self) -> None:
        """Copies the points to a new shard, which then takes this one's place. Writes meanwhile go to both."""
        new, old = self._folder.with_suffix(".new"), self._folder.with_suffix(".old")
        shutil.rmtree(new, ignore_errors=True)
        self._successor = successor = _create(new)
        try:
            for records in self._scroll(True):
                successor.update(
                    edge.UpdateOperation.upsert_points([edge.Point(r.id, r.vector, r.payload) for r in records])
                )
                await asyncio.sleep(0)
            successor.flush()
        finally:
            self._successor = None
            successor.close()
        self._shard.close()
        self._folder.rename(old)
        new.rename(self._folder)
        self._shard = edge.EdgeShard.load(str(self._folder))
        shutil.rmtree(old)

    def flush(self) -> None:
        self._shard.flush()

    def close(self) -> None:
        self._shard.close()

    def _update(self, operation: edge.UpdateOperation) -> None:
        self._shard.update(operation)
        if self._successor is not None:
            self._successor.update(operation)

    def _scroll(self, vectors: list[str] | bool) -> Iterator[list[Any]]:
        offset = None
        while True:
            records, offset = self._shard.scroll(
                edge.ScrollRequest(offset, _PAGE, with_payload=True, with_vector=vectors)
            )
            if records:
                yield records
            if offset is None:
                return


def _create(folder: Path) -> edge.EdgeShard:
    folder.mkdir(parents=True)
    config = edge.EdgeConfig(
        vectors={_DENSE: edge.EdgeVectorParams(DIMENSIONS, edge.Distance.Dot)},
        sparse_vectors={_WORDS: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for field in (_SHELF, _FACETS):
        shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword))
    return shard


def _hex(point_id: object) -> str:
    return str(point_id).replace("-", "")


def _label(shelf: Shelf) -> str:
    return encode(tuple(shelf)).decode()


def _on(shelves: Among, without: Sequence[str]) -> edge.Filter:
    field, groups = (_FACETS, shelves.groups) if isinstance(shelves, Facets) else (_SHELF, [list(map(_label, shelves))])
    return edge.Filter(
        must=[edge.FieldCondition(field, match=edge.MatchAny(list(group))) for group in groups] or None,
        must_not=[edge.HasIdCondition({UUID(item_id) for item_id in without})] if without else None,
    )


def _payload(shelves: Among) -> list[str] | bool:
    return [_ITEM] if isinstance(shelves, Facets) or any(shelf.kind != "example" for shelf in shelves) else False


def _item_id(point: Any) -> str:
    return (point.payload or {}).get(_ITEM) or _hex(point.id)


def _best_of_each(hits: Iterable[Hit]) -> list[Hit]:
    best: dict[str, Hit] = {}
    for hit in hits:
        best.setdefault(hit.id, hit)
    return list(best.values())
