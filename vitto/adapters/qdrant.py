"""The index in Qdrant's in-process engine, Edge."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import qdrant_edge as edge

from vitto.adapters import points as rows
from vitto.adapters.disk import require_room
from vitto.adapters.embeddings import DIMENSIONS, Array
from vitto.adapters.points import DENSE, INDEXED, PAGE, WORDS, Among, Hit, Point, Stored


class EdgeIndex:
    """Implements `points.Index`. Edge is synchronous and quick, so it runs on the loop."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._words = folder, rows.Words()
        self._successor: edge.EdgeShard | None = None
        for leftover in (folder.with_suffix(".new"), folder.with_suffix(".old")):
            shutil.rmtree(leftover, ignore_errors=True)
        self._shard = edge.EdgeShard.load(str(folder)) if folder.exists() else _create(folder)

    async def put(self, points: Iterable[Point]) -> None:
        made = [
            edge.Point(UUID(p.id), {DENSE: p.vector.tolist(), WORDS: self._words.of_document(p.text)}, rows.payload(p))
            for p in points
        ]
        if made:
            self._update(edge.UpdateOperation.upsert_points(made))

    async def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self._update(edge.UpdateOperation.delete_points([UUID(item_id) for item_id in ids]))

    async def nearest(
        self, among: Among, vector: Array, limit: int, least: float, without: Sequence[str] = ()
    ) -> list[Hit]:
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(vector.tolist(), using=DENSE),
            filter=_on(among, without),
            score_threshold=least,
            params=edge.SearchParams(exact=True),
            with_payload=rows.wanted_payload(among),
        )
        return rows.nearest_hits(self._shard.query(request))

    async def matching(
        self, among: Among, text: str, vector: Array, limit: int, without: Sequence[str] = ()
    ) -> list[Hit]:
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(self._words.of_query(text), using=WORDS),
            filter=_on(among, without),
            with_vector=[DENSE],
            with_payload=rows.wanted_payload(among),
        )
        return rows.matching_hits(self._shard.query(request), vector)

    def __len__(self) -> int:
        return self._shard.count(edge.CountRequest(exact=True))

    async def has(self, point_id: str) -> bool:
        return bool(self._shard.retrieve([UUID(point_id)], False, False))

    async def pages(self) -> AsyncIterator[list[Stored]]:
        for records in self._scroll([DENSE]):
            yield list(map(rows.stored, records))

    async def is_there(self) -> bool:
        return True

    async def rewrite(self) -> None:
        new, old = self._folder.with_suffix(".new"), self._folder.with_suffix(".old")
        shutil.rmtree(new, ignore_errors=True)
        self._successor = successor = _create(new)
        try:
            for records in self._scroll(True):
                require_room(new)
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
        require_room(self._folder)
        self._shard.update(operation)
        if self._successor is not None:
            self._successor.update(operation)

    def _scroll(self, vectors: list[str] | bool) -> Iterator[list[Any]]:
        offset = None
        while True:
            records, offset = self._shard.scroll(
                edge.ScrollRequest(offset, PAGE, with_payload=True, with_vector=vectors)
            )
            if records:
                yield records
            if offset is None:
                return


def _create(folder: Path) -> edge.EdgeShard:
    folder.mkdir(parents=True)
    require_room(folder)
    config = edge.EdgeConfig(
        vectors={DENSE: edge.EdgeVectorParams(DIMENSIONS, edge.Distance.Dot)},
        sparse_vectors={WORDS: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for field in INDEXED:
        shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword))
    return shard


def _on(among: Among, without: Sequence[str]) -> edge.Filter:
    return edge.Filter(
        must=[edge.FieldCondition(field, match=edge.MatchAny(its)) for field, its in rows.conditions(among)] or None,
        must_not=[edge.HasIdCondition({UUID(item_id) for item_id in without})] if without else None,
    )
