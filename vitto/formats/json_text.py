"""JSON as programs and people write it: one value, an array, JSON Lines or the values that jq prints."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from vitto.errors import InvalidError

_SPACE = re.compile(r"\s+")


def load(raw: bytes) -> Any:
    """Parses JSON in UTF-8, and replaces any lone surrogate, which JSON allows but no store or model takes."""
    with _explained():
        return json.loads(_dump(json.loads(_decode(raw))))


def split(body: bytes) -> list[bytes]:
    """The events in a body. A line that isn't JSON is returned as it is, to be refused by itself."""
    return [raw for _, raw in located(body.splitlines(keepends=True))]


def located(lines: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each event, with its place in words. Arrays, and objects over several lines, are read whole."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.removeprefix(BOM_UTF8).strip())
    number, first = next(numbered, (0, b""))
    opening = first.removeprefix(BOM_UTF8).strip()
    rest: Iterable[tuple[int, bytes]] = numbered
    if opening.startswith(b"[") or (opening.startswith(b"{") and not opening.endswith(b"}")):
        rest = list(numbered)
        document = first + b"".join(line for _, line in rest)
        try:
            events = _events(document)
        except InvalidError:
            if not any(line.startswith(b"{") and line.rstrip().endswith(b"}") for _, line in rest):
                yield f"line {number}", document  # one broken document, whose lines mean nothing alone
                return
        else:
            yield from ((f"event {index}", event) for index, event in enumerate(events, 1))
            return
    if first:
        yield from ((f"line {n}", line) for n, line in chain([(number, first)], rest))


def _events(document: bytes) -> list[bytes]:
    """Each value of a series, or each element if it is an array."""
    with _explained():
        text, decoder, events, position = _decode(document), json.JSONDecoder(), list[bytes](), 0
        while (position := _after_space(text, position)) < len(text):
            value, position = decoder.raw_decode(text, position)
            events += (_dump(event).encode() for event in (value if isinstance(value, list) else [value]))
        return events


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
        raise InvalidError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InvalidError(f"not valid JSON: {error}") from None
