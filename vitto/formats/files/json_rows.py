"""JSON Lines, an array or values one after another, read a value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from vitto.errors import InvalidError
from vitto.formats import json_text
from vitto.formats.files.rows import Refused, Row, decoded

_BLOCK = 1 << 16
_VALUE = re.compile(r"[^\s,\ufeff]")
_TOP_LEVEL = re.compile(r"(?<=\n)[^\s\]}]")  # the lines within a value are indented, or close it
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_decode = json.JSONDecoder().raw_decode


def read(file: TextIO) -> Iterator[Row | Refused]:
    """Each top-level value, or each element of a top-level array. A broken one holds up no later line."""
    window, element = _Window(file), None
    while window.skip_to(_VALUE):
        if window.next == "]" or (window.next == "[" and element is None):
            element = 0 if window.next == "[" else None
            window.advance(window.position + 1)
            continue
        line, where = window.line, f"line {window.line}"
        if element is not None:
            where += f", element {(element := element + 1)}"
        try:
            value, raw = window.take_value()
        except InvalidError as error:
            goes_on, rest = window.skip_to(_TOP_LEVEL), ""
            if element is not None or window.line > line + 1:
                rest = f". Reading goes on at line {window.line}" if goes_on else ". Nothing after it was read"
            element = None
            yield Refused(where, f"{error}{rest}")
            continue
        try:
            yield Row(where, json_text.load(raw.encode()) if _SURROGATE.search(decoded(raw)) else value)
        except InvalidError as error:
            yield Refused(where, str(error))
    if element is not None:
        yield Refused(f"line {window.line}", "the array never closes, so the file may have been cut short")


class _Window:
    """The part of a file that holds the next value."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text = file, ""
        self.position, self.line = 0, 1

    @property
    def next(self) -> str:
        return self._text[self.position]

    def advance(self, position: int) -> None:
        self.line += self._text.count("\n", self.position, position)
        self.position = position

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        """False at the end of the file. What stands at `position` counts only if it is a value."""
        while not (found := pattern.search(self._text, self.position + (pattern is not _VALUE))):
            self.advance(max(self.position, len(self._text) - 1))
            if not self._read_on():
                return False
        self.advance(found.start())
        return True

    def take_value(self) -> tuple[Any, str]:
        """The value, and its text."""
        while True:
            try:
                value, end = _decode(self._text, self.position)
            except json.JSONDecodeError as error:
                # No token spans lines, so a fault with a line end after it is not for lack of text.
                line = self.line + self._text.count("\n", self.position, error.pos)
                if self._text.find("\n", error.pos) >= 0 or not self._read_on():
                    fault = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise InvalidError(f"not valid JSON: {fault}{f' in line {line}' * (line > self.line)}") from None
            except RecursionError, ValueError:
                raise InvalidError("the JSON is nested too deeply, or holds an endless number") from None
            else:
                if end < len(self._text) or not self._read_on():
                    raw = self._text[self.position : end]
                    self.advance(end)
                    return value, raw

    def _read_on(self) -> bool:
        """Doubles what is in view, so that a large value is parsed only a few times."""
        if more := self._file.read(max(_BLOCK, len(self._text) - self.position)):
            self._text, self.position = self._text[self.position :] + more, 0
        return bool(more)
