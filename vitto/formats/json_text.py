"""JSON as programs and people write it: one value, an array or JSON Lines."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from vitto.errors import InvalidError


def load(raw: bytes) -> Any:
    """Parses JSON, and replaces any lone surrogate, which JSON allows but no store or model takes."""
    try:
        text = json.dumps(json.loads(raw), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    except UnicodeDecodeError as error:
        raise InvalidError(f"not UTF-8 text: {error.reason} at byte {error.start}") from None
    except RecursionError:
        raise InvalidError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InvalidError(f"not valid JSON: {error}") from None


def split(body: bytes) -> list[bytes]:
    """The events in a body. A line that isn't JSON is returned as it is, to be refused by itself."""
    return [raw for _, raw in located(body.splitlines(keepends=True))]


def located(lines: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each event, with its place in words. An array, or an object over several lines, is read whole."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.removeprefix(BOM_UTF8).strip())
    number, first = next(numbered, (0, b""))
    opening = first.removeprefix(BOM_UTF8).strip()
    rest: Iterable[tuple[int, bytes]] = numbered
    if opening.startswith(b"[") or (opening.startswith(b"{") and not opening.endswith(b"}")):
        rest = list(numbered)
        document = first + b"".join(line for _, line in rest)
        try:
            whole = load(document)
        except InvalidError:
            if not any(line.startswith(b"{") and line.rstrip().endswith(b"}") for _, line in rest):
                yield f"line {number}", document  # one broken document, whose lines mean nothing alone
                return
        else:
            for index, event in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield f"event {index}", json.dumps(event, ensure_ascii=False).encode()
            return
    if first:
        yield from ((f"line {n}", line) for n, line in chain([(number, first)], rest))
