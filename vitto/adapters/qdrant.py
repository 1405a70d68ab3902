"""The index in Qdrant's in-process engine, Edge."""

import asyncio
import ctypes
import logging
import shutil
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any
from uuid import UUID

import qdrant_edge as edge

from vitto.adapters import points as rows
from vitto.adapters.disk import require_room
from vitto.adapters.embeddings import DIMENSIONS, Array
from vitto.adapters.points import DENSE, INDEXED, PAGE, WORDS, Among, Hit, Match, Point, Stored

MOST_UNLINKED = 8000
"""How many points may stand outside the graph. Each adds about 0.1 µs to a search."""

_POLL_SECONDS = 0.1
_BREADTH = 64  # of a search through the graph
_LINK = (
    "import os, sys, qdrant_edge; os.nice(10); "
    "shard = qdrant_edge.EdgeShard.load(sys.argv[1]); shard.optimize(); shard.flush(); shard.close()"
)

logger = logging.getLogger(__name__)


class _NoGraphError(Exception):
    """With no cause, it has given way to a rewrite, for which an erasure waits."""


class EdgeIndex:
    """Implements `points.Index`. Edge is synchronous and quick, so it runs on the loop."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._words = folder, rows.Words()
        self._to_successor: Callable[[edge.UpdateOperation], object] | None = None
        self._renewing, self._writing = asyncio.Lock(), asyncio.Lock()
        self._is_due_a_rewrite = False
        self._failed_at = 0  # the number of unlinked points when `link` last failed
        self._remove_leftovers()
        self._shard = edge.EdgeShard.load(str(folder)) if folder.exists() else _create(folder)

    async def put(self, points: Iterable[Point]) -> None:
        made = [
            edge.Point(UUID(p.id), {DENSE: p.vector.tolist(), WORDS: self._words.of_document(p.text)}, rows.payload(p))
            for p in points
        ]
        if made:
            await self._update(edge.UpdateOperation.upsert_points(made))

    async def remove(self, ids: Sequence[str]) -> None:
        if ids:
            await self._update(edge.UpdateOperation.delete_points([UUID(item_id) for item_id in ids]))

    async def nearest(
        self, among: Among, vector: Array, limit: int, least: float, without: Sequence[str] = (), exact: bool = True
    ) -> list[Hit]:
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(vector.tolist(), using=DENSE),
            filter=_on(among, without),
            score_threshold=least,
            params=edge.SearchParams(hnsw_ef=max(_BREADTH, limit), exact=exact),
            with_payload=rows.wanted_payload(among),
        )
        return rows.nearest_hits(self._shard.query(request))

    async def matching(self, among: Among, text: str, limit: int, without: Sequence[str] = ()) -> list[Match]:
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(self._words.of_query(text), using=WORDS),
            filter=_on(among, without),
            with_vector=[DENSE],
            with_payload=rows.wanted_payload(among),
        )
        return rows.matches(self._shard.query(request))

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
        self._is_due_a_rewrite = True
        async with self._renewing:
            self._is_due_a_rewrite = False
            with self._successor() as new, _closing(_create(new), new) as successor:
                self._to_successor = successor.update
                for records in self._scroll(True):
                    require_room(new)
                    successor.update(
                        edge.UpdateOperation.upsert_points([edge.Point(r.id, r.vector, r.payload) for r in records])
                    )
                    await asyncio.sleep(0)
                require_room(new)
                successor.flush()

    async def link(self) -> None:
        """Edge holds Python's lock while it builds a graph, so another process builds it, on a copy."""
        if (unlinked := self.unlinked) < self._failed_at + MOST_UNLINKED:
            return
        try:
            async with self._renewing:
                with self._successor() as new:
                    await self._link_a_copy(new)
            self._failed_at = 0
        except _NoGraphError as error:
            if error.__cause__:
                logger.warning("Searches will be slower, since the index got no graph: %s", error.__cause__)
                self._failed_at = unlinked

    @property
    def unlinked(self) -> int:
        info = self._shard.info()
        return max(2 * info.points_count - info.indexed_vectors_count, 0)  # that counts the words of each point too

    def flush(self) -> None:
        require_room(self._folder, to_flush=True)
        self._shard.flush()

    def close(self) -> None:
        _close(self._shard, self._folder.parent)

    async def _update(self, operation: edge.UpdateOperation) -> None:
        async with self._writing:
            require_room(self._folder)
            self._shard.update(operation)
            if self._to_successor is not None:
                self._to_successor(operation)

    async def _link_a_copy(self, new: Path) -> None:
        missed = deque[edge.UpdateOperation]()
        try:
            async with self._writing:
                require_room(self._folder, 2 * sum(file.stat().st_size for file in self._folder.rglob("*")))
                self._shard.flush()
                await asyncio.to_thread(shutil.copytree, self._folder, new)
                self._to_successor = missed.append
            await self._build_graph(new)
        except OSError as error:
            raise _NoGraphError from error
        with _closing(edge.EdgeShard.load(str(new)), new) as successor:
            while missed:
                require_room(new)
                successor.update(missed.popleft())
                await asyncio.sleep(0)
            require_room(new)
            successor.flush()

    async def _build_graph(self, folder: Path) -> None:
        builder = await asyncio.create_subprocess_exec(sys.executable, "-P", "-c", _LINK, folder)
        try:
            while builder.returncode is None:
                if self._is_due_a_rewrite:
                    raise _NoGraphError
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                builder.kill()
            await builder.wait()
        if builder.returncode:
            raise ChildProcessError(f"its process ended with the code {builder.returncode}")

    @contextmanager
    def _successor(self) -> Iterator[Path]:
        """The shard that the block leaves there takes this one's place. A killed worker's builder has another name."""
        try:
            yield (new := self._folder.with_suffix(f".{token_hex(4)}"))
            self._shard.close()
            self._folder.rename(self._folder.with_suffix(".old"))
            new.rename(self._folder)
            self._shard = edge.EdgeShard.load(str(self._folder))
        finally:
            self._to_successor = None
            self._remove_leftovers()

    def _remove_leftovers(self) -> None:
        for leftover in self._folder.parent.glob(f"{self._folder.name}.*"):
            shutil.rmtree(leftover, ignore_errors=True)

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
        hnsw_config=edge.HnswIndexConfig(m=16, ef_construct=100, full_scan_threshold=10_000, max_indexing_threads=1),
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for field in INDEXED:
        shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword))
    return shard


def _close(shard: edge.EdgeShard, folder: Path) -> None:
    """Edge flushes as it closes, or is freed. With no room for that it stays open for ever, as if we were killed."""
    try:
        require_room(folder, to_flush=True)
    except OSError:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(shard))
    else:
        shard.close()


@contextmanager
def _closing(shard: edge.EdgeShard, folder: Path) -> Iterator[edge.EdgeShard]:
    try:
        yield shard
    finally:
        _close(shard, folder)


def _on(among: Among, without: Sequence[str]) -> edge.Filter:
    return edge.Filter(
        must=[edge.FieldCondition(field, match=edge.MatchAny(its)) for field, its in rows.conditions(among)] or None,
        must_not=[edge.HasIdCondition({UUID(item_id) for item_id in without})] if without else None,
    )
