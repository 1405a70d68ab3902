"""The full archive: JSON Lines, gzipped. A header, then the content and the ledger of each partition, then an end."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from vitto.errors import FormatError
from vitto.schemas import facts
from vitto.schemas.content import Body
from vitto.schemas.erasure import source_name
from vitto.schemas.items import Origin
from vitto.schemas.ledger import Commit, Part, read_ledger
from vitto.schemas.records import Reader, Record, encode

_ELSEWHERE = 10_000
"""Is taken off each input partition's number, since the positions in an archive are those of another Kafka."""


class Header(Record, frozen=True):
    secret: bytes
    partitions: int


class StoredContent(Record, frozen=True):
    partition: int
    key: str
    body: Body


class StoredLedger(Record, frozen=True):
    partition: int
    record: msgspec.Raw


class End(Record, frozen=True):
    lines: int  # before this one


Line = Header | StoredContent | StoredLedger | End

_read = Reader[Line](Line)


def line(record: Line) -> bytes:
    return encode(record) + b"\n"


def read(path: Path) -> Iterator[Line]:
    """Raises `FormatError` at the first sign that the file is not a whole archive."""
    last, count = None, 0
    try:
        with gzip.open(path) as file:
            for count, raw in enumerate(file):
                if isinstance(last := _read(raw), Header) != (count == 0):
                    raise FormatError("It doesn't start with one header.")
                yield last
    except (OSError, EOFError, zlib.error, FormatError) as error:
        raise FormatError(f"{path} can't be read as an archive. {error}") from None
    if last != End(count):
        raise FormatError(f"{path} is cut short: it lacks the end of an archive.")


def moved(stored: StoredLedger) -> bytes:
    """A ledger record for another Kafka, whose inbox is empty and whose input topics are others."""
    record = read_ledger(bytes(stored.record))
    record = replace(record, facts={agent_id: list(map(_moved, share)) for agent_id, share in record.facts.items()})
    if isinstance(record, Part):
        return encode(record)
    return encode(_without_positions(record))


def _without_positions(commit: Commit) -> Commit:
    if erasure := commit.erasure:
        ends = {_source(source): end for source, end in erasure.ends.items()}
        erasure = replace(erasure, ends=ends, below=erasure.below - _ELSEWHERE)
    return replace(commit, covered=0, content=0, sources={}, erasure=erasure)


def _moved(fact: facts.Fact) -> facts.Fact:
    match fact:
        case facts.TaskReceived():
            return replace(fact, origin=_origin(fact.origin))
        case facts.TaskSettled(attempt=attempt) if attempt:
            return replace(fact, attempt=replace(attempt, origin=_origin(attempt.origin)))
        case facts.EventReceived():
            return replace(fact, partition=fact.partition - _ELSEWHERE)
        case facts.DocumentFiled():
            return replace(fact, copy=None)
    return fact


def _source(name: str) -> str:
    topic, partition = name.split("/")
    return source_name(topic, int(partition) - _ELSEWHERE)


def _origin(origin: Origin) -> Origin:
    return replace(origin, partition=origin.partition - _ELSEWHERE)
