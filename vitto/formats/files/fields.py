"""A row's values, found by name however that is spelled, and read however they are typed."""

import json
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from dateutil import parser

from vitto.errors import InvalidError
from vitto.formats import json_text

_TRUTHS = dict.fromkeys(["true", "yes", "y", "1", "1.0", "pass", "passed", "success"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "0", "0.0", "fail", "failed", "failure"], False)
_SHEET_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{1,2}%?\Z)")  # three digits after it may be thousands
_LEAST_EPOCH = 10**8  # a smaller number is a spreadsheet's count of days, or a date without its hyphens
_SHOWN, _NAMES_SHOWN = 40, 12


@lru_cache(1024)
def fold(name: str) -> str:
    """The same for `taskId`, `task_id` and `Task ID`."""
    return re.sub(r"[\W_]", "", normalize("NFKC", name).casefold())


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:_SHOWN]) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN]) + ", …" * (len(shown) > _NAMES_SHOWN)


class Fields:
    """Names are asked for folded. An object's own fields count too, as `outcome.success`. Blank means absent."""

    def __init__(self, row: Any) -> None:
        if not isinstance(row, Mapping):
            raise InvalidError("a row must be a JSON object")
        inner = {
            f"{name}.{key}": v for name, value in row.items() if isinstance(value, dict) for key, v in value.items()
        }
        self.own_names: list[str] = list(row)
        self.names = {fold(name): name for name in [*inner, *row]}
        self._values = {fold(name): value for name, value in (inner | dict(row)).items()}

    def __contains__(self, name: str) -> bool:
        return self.raw(name) is not None

    def first(self, *names: str) -> str:
        """The first of these that has a value, or else the first."""
        return next((name for name in names if name in self), names[0])

    def raw(self, name: str) -> Any:
        value = self._values.get(name)
        is_blank = not value.strip() if isinstance(value, str) else value != value  # pandas writes NaN for a blank
        return None if is_blank else value

    def text(self, name: str) -> str | None:
        value = self.raw(name)
        if isinstance(value, str) and _SHEET_ERROR.fullmatch(value):
            raise self._fault(name, "is a spreadsheet's error")
        return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def label(self, name: str) -> str | None:
        """An id or a name. A spreadsheet may have written 12 as 12.0."""
        if isinstance(self.raw(name), dict | list):
            raise InvalidError(f"{self.names[name]}: it must be a text or a number")
        text = self.text(name)
        return text and re.sub(r"\A(\d+)\.0\Z", r"\1", text.strip())

    def number(self, name: str) -> float | None:
        if (text := self.text(name)) is None:
            return None
        digits = _DECIMAL_COMMA.sub(".", normalize("NFKC", text).strip())
        if not _NUMBER.fullmatch(number := digits.removesuffix("%").rstrip()):
            raise self._fault(name, "is no plain number, such as 1234.5")
        return float(number) / (100 if digits.endswith("%") else 1)

    def truth(self, name: str) -> bool | None:
        if (text := self.text(name)) is None:
            return None
        if (truth := _TRUTHS.get(normalize("NFKC", text).strip().removesuffix(".").casefold())) is None:
            raise self._fault(name, "is neither true nor false")
        return truth

    def array(self, name: str, separators: str = "") -> list[Any] | None:
        """In a cell, it is JSON or, with `separators`, texts with one of those between them."""
        value = self.raw(name)
        if isinstance(value, str) and (value.lstrip().startswith("[") or not separators):
            try:
                value = json_text.load(value.encode())
            except InvalidError as error:
                raise InvalidError(f"{self.names[name]}: {error}") from None
        elif isinstance(value, str):
            value = [part.strip() for part in re.split(f"[{separators}]", value) if part.strip()]
        if value is None or isinstance(value, list):
            return value
        raise InvalidError(f"{self.names[name]}: it must be a list")

    def time(self, name: str) -> str | float | None:
        """ISO 8601 or an epoch. A date in any other spelling counts only if it can be read in one way alone."""
        if (text := self.text(name)) is None:
            return None
        if _NUMBER.fullmatch(text := text.strip()) and float(text) >= _LEAST_EPOCH:
            return float(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text).isoformat()
        with suppress(ValueError, OverflowError, parser.UnknownTimezoneWarning), warnings.catch_warnings():
            warnings.simplefilter("error")
            # Two defaults show up a part that is missing.
            first = parser.parse(text, default=datetime(2000, 1, 1))
            second = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not text[:4].isdigit())
            if first == second:
                return first.isoformat()
        raise self._fault(name, "is no date, or can be read in two ways. Write it as 2026-03-14T10:00:00Z")

    def _fault(self, name: str, what: str) -> InvalidError:
        return InvalidError(f"{self.names[name]}: {str(self._values[name])[:_SHOWN]!r} {what}")
