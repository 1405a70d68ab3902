"""The index on a Qdrant server. Each worker has a collection of its own, in step with its own fold."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException

from vitto.adapters import points as rows
from vitto.adapters.embeddings import DIMENSIONS, Array
from vitto.adapters.points import DENSE, INDEXED, PAGE, WORDS, Among, Hit, Match, Point, Stored
from vitto.errors import UnavailableError

PREFIX = "vitto-"
_SECONDS = 10


def connect(url: str, api_key: str | None) -> QdrantClient:
    return QdrantClient(url, api_key=api_key, timeout=_SECONDS, check_compatibility=False)


def collections(client: QdrantClient) -> dict[str, str]:
    """The collection that each worker's name stands for."""
    with _reached():
        aliases = client.get_aliases().aliases
    return {alias.alias_name: alias.collection_name for alias in aliases if alias.alias_name.startswith(PREFIX)}


class ServerIndex:
    """Implements `points.Index`. `name` is an alias, so that a rewritten collection takes its place in one step."""

    def __init__(self, client: QdrantClient, name: str, afresh: bool) -> None:
        self._client, self._name, self._words = client, name, rows.Words()
        self._successor: str | None = None
        self._writing, self._writer = asyncio.Lock(), ThreadPoolExecutor(1, "qdrant")
        current = collections(client).get(self._name)
        with _reached():
            self._adopt(self._create() if afresh or current is None else current)

    async def put(self, points: Iterable[Point]) -> None:
        structs = [
            models.PointStruct(
                id=_uuid(point.id),
                vector={DENSE: point.vector.tolist(), WORDS: _sparse(self._words.of_document(point.text))},
                payload=rows.payload(point),
            )
            for point in points
        ]
        if structs:
            await self._update(lambda name: self._client.upsert(name, structs))

    async def remove(self, ids: Sequence[str]) -> None:
        if ids:
            await self._update(lambda name: self._client.delete(name, models.PointIdsList(points=[*map(_uuid, ids)])))

    async def nearest(
        self, among: Among, vector: Array, limit: int, least: float, without: Sequence[str] = (), exact: bool = True
    ) -> list[Hit]:
        options = {"using": DENSE, "score_threshold": least}
        return rows.nearest_hits(await self._query(among, without, vector.tolist(), limit, **options))

    async def matching(self, among: Among, text: str, limit: int, without: Sequence[str] = ()) -> list[Match]:
        words = _sparse(self._words.of_query(text))
        found = await self._query(among, without, words, limit, using=WORDS, with_vectors=[DENSE])
        return rows.matches(found)

    def __len__(self) -> int:
        with _reached():
            return self._client.count(self._name).count

    async def has(self, point_id: str) -> bool:
        return bool(await _call(lambda: self._client.retrieve(self._name, [_uuid(point_id)], with_payload=False)))

    async def pages(self) -> AsyncIterator[list[Stored]]:
        records, offset = await self._scroll(None, [DENSE])
        while records:
            yield list(map(rows.stored, records))
            records, offset = await self._scroll(offset, [DENSE]) if offset is not None else ([], None)

    async def rewrite(self) -> None:
        successor, offset = await _call(self._create), None
        self._successor = successor
        try:
            while True:
                async with self._writing:
                    records, offset = await self._scroll(offset, True)
                    await _call(self._copy, records, successor)
                    if offset is None:
                        await _call(self._adopt, successor)
                        return
        finally:
            self._successor = None

    async def link(self) -> None:
        """It has no graph."""

    async def is_there(self) -> bool:
        return self._name in await _call(collections, self._client)

    def flush(self) -> None:
        """Each write has waited for the server's log."""

    def close(self) -> None:
        self._writer.shutdown(wait=False)

    async def _update(self, operation: Callable[[str], object]) -> None:
        async with self._writing:
            for name in filter(None, (self._name, self._successor)):
                with _reached():  # on one thread, so that a write whose caller has gone can't overtake the next
                    await asyncio.get_running_loop().run_in_executor(self._writer, operation, name)

    async def _query(self, among: Among, without: Sequence[str], query: Any, limit: int, **options: Any) -> Any:
        on = models.Filter(
            must=[
                models.FieldCondition(key=key, match=models.MatchAny(any=its)) for key, its in rows.conditions(among)
            ],
            must_not=[models.HasIdCondition(has_id=[*map(_uuid, without)])] if without else None,
        )
        options |= {"query_filter": on, "limit": limit, "with_payload": rows.wanted_payload(among)}
        return await _call(lambda: self._client.query_points(self._name, query, **options).points)

    async def _scroll(self, offset: Any, vectors: list[str] | bool) -> tuple[list[Any], Any]:
        return await _call(lambda: self._client.scroll(self._name, limit=PAGE, offset=offset, with_vectors=vectors))

    def _copy(self, records: list[Any], target: str) -> None:
        if records:
            self._client.upsert(
                target, [models.PointStruct(id=r.id, vector=r.vector, payload=r.payload) for r in records]
            )

    def _create(self) -> str:
        """With no graph, every search is exact."""
        name = f"{self._name}-{secrets.token_hex(4)}"
        self._client.create_collection(
            name,
            vectors_config={DENSE: models.VectorParams(size=DIMENSIONS, distance=models.Distance.DOT)},
            sparse_vectors_config={WORDS: models.SparseVectorParams(modifier=models.Modifier.IDF)},
            hnsw_config=models.HnswConfigDiff(m=0),
        )
        for field in INDEXED:
            self._client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)
        return name

    def _adopt(self, name: str) -> None:
        """Deletes this worker's other collections: the one before, and any that a kill has left."""
        changes: list[Any] = [
            models.DeleteAliasOperation(delete_alias=models.DeleteAlias(alias_name=self._name)),
            models.CreateAliasOperation(create_alias=models.CreateAlias(collection_name=name, alias_name=self._name)),
        ]
        self._client.update_collection_aliases(changes if self._name in collections(self._client) else changes[1:])
        for other in self._client.get_collections().collections:
            if other.name.startswith(f"{self._name}-") and other.name != name:
                self._client.delete_collection(other.name)


async def _call[T](function: Callable[..., T], *arguments: Any) -> T:
    with _reached():
        return await asyncio.to_thread(function, *arguments)


@contextmanager
def _reached() -> Iterator[None]:
    try:
        yield
    except ApiException as error:
        cause = " ".join(str(error).split())[:200]
        raise UnavailableError(
            f"Qdrant can't be used ({cause}). Is it running, and are VITTO_QDRANT_URL and VITTO_QDRANT_API_KEY right?"
        ) from None


def _uuid(point_id: str) -> str:
    return str(UUID(point_id))


def _sparse(words: Any) -> models.SparseVector:
    return models.SparseVector(indices=list(words.indices), values=list(words.values))
