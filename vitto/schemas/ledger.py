"""The records of `vitto.ledger`."""

from collections.abc import Sequence

from msgspec.structs import replace

from vitto.schemas.erasure import Erasure
from vitto.schemas.facts import Fact
from vitto.schemas.records import MAX_RECORD_BYTES, Reader, Record, Value, bounded, encode

LEDGER, CONTENT = "vitto.ledger", "vitto.content"

Facts = dict[str, list[Fact]]
"""Each agent's facts, in order."""


class Commit(Record, frozen=True):
    """One decision of the curator. It counts only if `parent` is the partition's last accepted commit."""

    id: str
    parent: str | None
    time: int
    covered: int  # the inbox offset up to which it decides
    content: int  # the content offset up to which a follower must have read first
    sources: dict[str, int]  # the offset reached in each "topic/partition" that it read from
    repeated: int
    facts: Facts
    parts: int = 0  # how many `Part` records came before it
    erasure: Erasure | None = None  # every partition has a commit with it


class Part(Record, frozen=True):
    """Facts of a commit that is too large for one record. They count when the commit does."""

    commit: str
    parent: str | None
    facts: Facts


class Head(Value, frozen=True):
    """A ledger partition's last accepted commit, and how far it has been read."""

    id: str | None = None
    sequence: int = 0
    time: int = 0
    covered: int = 0
    sources: dict[str, int] = {}
    repeated: int = 0
    announced: int = 0  # how many entries its commits have added to the journal
    erasures: int = 0  # how many of its commits have erased anything
    erased_at: int = 0
    ledger_position: int = 0
    content_position: int = 0


read_ledger = Reader[Commit | Part](Commit | Part)


def ledger_records(commit: Commit) -> list[bytes]:
    """The commit as one record or, if that is too large, as parts and a closing record."""
    whole = encode(commit)
    if len(whole) <= MAX_RECORD_BYTES:
        return [whole]

    def write(share: Sequence[tuple[str, Fact]]) -> bytes:
        facts: Facts = {}
        for agent_id, fact in share:
            facts.setdefault(agent_id, []).append(fact)
        return encode(Part(commit.id, commit.parent, facts))

    parts = bounded([(agent_id, fact) for agent_id, facts in commit.facts.items() for fact in facts], write)
    return [*parts, encode(replace(commit, facts={}, parts=len(parts)))]
