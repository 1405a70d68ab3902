"""JSON as programs and people write it: one value, an array, JSON Lines or the values that jq prints."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from vitto.errors import InvalidError, TooLargeError

MOST_EVENTS, MOST_PIECES, DEEPEST = 100_000, 2_000_000, 200
"""Of one body: its events; its lines, objects and arrays; and how deep they may nest."""

_SPACE = re.compile(r"\s+")
_TOO_DEEP = f"the JSON is nested too deeply: the limit is {DEEPEST} levels"


def load(raw: bytes) -> Any:
    """Parses JSON in UTF-8, and replaces any lone surrogate, which JSON allows but no store or model takes."""
    may_be_deep = _pieces(raw) > DEEPEST
    with _explained():
        value = json.loads(_dump(json.loads(_decode(raw))))
    if may_be_deep and _is_too_deep(value):
        raise InvalidError(_TOO_DEEP)
    return value


def split(body: bytes) -> list[bytes]:
    """The events in a body. A line that isn't JSON is returned as it is, to be refused by itself."""
    _pieces(body)
    lines = [line for line in body.splitlines(keepends=True) if line.removeprefix(BOM_UTF8).strip()]
    opening = lines[0].removeprefix(BOM_UTF8).strip() if lines else b""
    if opening.startswith(b"[") or (opening.startswith(b"{") and not opening.endswith(b"}")):
        try:
            return _events(document := b"".join(lines))
        except TooLargeError:
            raise
        except InvalidError:
            if not any(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines[1:]):
                return [document]  # one broken document, whose lines mean nothing alone
    _refuse_too_many(len(lines))
    return lines


def _events(document: bytes) -> list[bytes]:
    """Each value of a series, or each element if it is an array."""
    with _explained():
        text, decoder, values, position = _decode(document), json.JSONDecoder(), list[Any](), 0
        while (position := _after_space(text, position)) < len(text):
            value, position = decoder.raw_decode(text, position)
            values += value if isinstance(value, list) else [value]
            _refuse_too_many(len(values))
        return [_dump(value).encode() for value in values]


def _refuse_too_many(events: int) -> None:
    if events > MOST_EVENTS:
        raise TooLargeError(f"The body has over {MOST_EVENTS:,} events. Send it in several requests.")


def _pieces(raw: bytes) -> int:
    """Counted unparsed, since each takes some 60 bytes of memory."""
    if (count := sum(map(raw.count, b"{[\n\r"))) > MOST_PIECES:
        raise TooLargeError(f"It has over {MOST_PIECES:,} lines, objects and arrays. Send it in several requests.")
    return count


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        holders = [part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list)]
        if not holders:
            return False
        level = list(chain.from_iterable(holders))
    return True


def _after_space(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position


def _decode(raw: bytes) -> str:
    """Given bytes, `json` would guess the encoding, and misread the lines of a UTF-16 file."""
    return raw.decode("utf-8-sig", "surrogatepass")


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InvalidError(f"not UTF-8 text: {error.reason} at byte {error.start}") from None
    except RecursionError:
        raise InvalidError(_TOO_DEEP) from None
    except ValueError as error:
        raise InvalidError(f"not valid JSON: {error}") from None
