"""How Vitto's own records are written: JSON that names its type and format version.

The inbox, which every text passes through and nothing stays in, has the same in MessagePack.
"""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from vitto.errors import FormatError, TooLargeError

FORMAT = 1
MAX_RECORD_BYTES = 900_000
"""Kafka's default limit is 1 MB, and that includes the batch's framing."""


encode = msgspec.json.Encoder().encode
pack = msgspec.msgpack.Encoder().encode


class Value(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """Immutable data. It holds no cycles, so the garbage collector need not track it."""


class Record(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    """The value of a record on one of Vitto's own topics."""

    format: int = FORMAT


class Reader[T]:
    """Decodes the records of one topic."""

    def __init__(self, record_type: Any, codec: Any = msgspec.json) -> None:
        self._decode, self._codec = codec.Decoder(record_type).decode, codec

    def __call__(self, raw: bytes) -> T:
        try:
            record = self._decode(raw)
        except msgspec.DecodeError as error:
            _refuse_newer(raw, self._codec)
            raise FormatError(f"One of Vitto's own records is damaged: {error}") from None
        if record.format != FORMAT:
            _refuse_newer(raw, self._codec)
        return record  # type: ignore[no-any-return]


class _Versioned(msgspec.Struct):
    format: int


def _refuse_newer(raw: bytes, codec: Any) -> None:
    try:
        found = codec.decode(raw, type=_Versioned).format
    except msgspec.DecodeError:
        return
    if found > FORMAT:
        raise FormatError(f"A record has format {found}, and this Vitto reads up to {FORMAT}. Upgrade it.")


def bounded[T](parts: Sequence[T], write: Callable[[Sequence[T]], bytes]) -> list[bytes]:
    """Writes `parts`, in order, as one record, or as several if one would be too large."""
    raw = write(parts)
    if len(raw) <= MAX_RECORD_BYTES:
        return [raw]
    if len(parts) < 2:
        raise TooLargeError(f"It takes {len(raw):,} bytes to store, and the limit is {MAX_RECORD_BYTES:,}.")
    half = len(parts) // 2
    return bounded(parts[:half], write) + bounded(parts[half:], write)
