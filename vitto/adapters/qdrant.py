"""Qdrant's in-process engine, Edge: dense and BM25 search over the admitted items."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import qdrant_edge as edge

from vitto.adapters.embeddings import DIMENSIONS, Array
from vitto.schemas.records import encode

_DENSE, _WORDS, _SHELF, _ITEM = "dense", "words", "shelf", "item"
_MAX_WORDS_TEXT = 4000


class Shelf(NamedTuple):
    """The items of one holder, scope, status and kind. Every search names the shelves that it may see."""

    holder: str
    scope: str | None
    status: str
    kind: str = "example"


class Point(NamedTuple):
    id: str
    shelves: Sequence[Shelf]
    vector: Array
    text: str
    item_id: str | None = None  # the item that a hit on it stands for, if not `id`


class Hit(NamedTuple):
    id: str
    cosine: float
    bm25: float = 0


class EdgeIndex:
    def __init__(self, folder: Path) -> None:
        self._bm25 = edge.Bm25(edge.Bm25Config(avg_len=32, tokenizer=edge.TokenizerType.Multilingual))
        if folder.exists():
            self._shard = edge.EdgeShard.load(str(folder))
            return
        folder.mkdir(parents=True)
        config = edge.EdgeConfig(
            vectors={_DENSE: edge.EdgeVectorParams(DIMENSIONS, edge.Distance.Dot)},
            sparse_vectors={_WORDS: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
        )
        self._shard = edge.EdgeShard.create(str(folder), config)
        self._shard.update(edge.UpdateOperation.create_field_index(_SHELF, edge.PayloadSchemaType.Keyword))

    def put(self, points: Iterable[Point]) -> None:
        rows = [
            edge.Point(
                UUID(point.id),
                {
                    _DENSE: point.vector.tolist(),
                    _WORDS: self._bm25.embed_document(point.text[-_MAX_WORDS_TEXT:]),
                },
                {_SHELF: list(map(_label, point.shelves)), _ITEM: point.item_id},
            )
            for point in points
        ]
        if rows:
            self._shard.update(edge.UpdateOperation.upsert_points(rows))

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self._shard.update(edge.UpdateOperation.delete_points([UUID(item_id) for item_id in ids]))

    def nearest(
        self, shelves: Sequence[Shelf], vector: Array, limit: int, least: float, without: Sequence[str] = ()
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

    def matching(
        self, shelves: Sequence[Shelf], text: str, vector: Array, limit: int, without: Sequence[str] = ()
    ) -> list[Hit]:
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

    def flush(self) -> None:
        self._shard.flush()

    def close(self) -> None:
        self._shard.close()


def _label(shelf: Shelf) -> str:
    return encode(tuple(shelf)).decode()


def _on(shelves: Sequence[Shelf], without: Sequence[str]) -> edge.Filter:
    return edge.Filter(
        must=[edge.FieldCondition(_SHELF, match=edge.MatchAny([_label(s) for s in shelves]))],
        must_not=[edge.HasIdCondition({UUID(item_id) for item_id in without})] if without else None,
    )


def _payload(shelves: Sequence[Shelf]) -> list[str] | bool:
    return [_ITEM] if any(shelf.kind != "example" for shelf in shelves) else False


def _item_id(point: Any) -> str:
    return (point.payload or {}).get(_ITEM) or str(point.id).replace("-", "")


def _best_of_each(hits: Iterable[Hit]) -> list[Hit]:
    best: dict[str, Hit] = {}
    for hit in hits:
        best.setdefault(hit.id, hit)
    return list(best.values())
