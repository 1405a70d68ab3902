"""What reading a file gives. Each piece says where in the file it stands."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from vitto.errors import InvalidError

UNDECODED = re.compile(r"[\udc80-\udcff]")
"""What stands for a byte that isn't in the file's encoding, so that only its own row is refused."""

NOT_TEXT = "not UTF-8 text. Save the file as UTF-8, or name its encoding, as in --encoding cp1252 or utf-16"


class Row(NamedTuple):
    """A JSON value, or a table's row as its cells by their column's name."""

    where: str
    value: Any
    in_table: bool = False


class Document(NamedTuple):
    text: str
    where: str = ""


class Refused(NamedTuple):
    where: str
    error: str


class LeftOut(NamedTuple):
    """Nothing is wrong with it, but it is not to be learned from."""

    where: str
    reason: str


Piece = Row | Document | Refused | LeftOut


class Header(Protocol):
    """Tells a table's header from a title above it."""

    def fits(self, names: list[str]) -> bool: ...

    def missing(self, names: list[str]) -> str:
        """What to say of a table in which no row fits, and whose header seems to be `names`."""


class UnwantedError(InvalidError):
    """Raised with the reason for a `LeftOut`."""


def attempt(where: str, read: Callable[[], Any]) -> Row | Refused | LeftOut:
    try:
        return Row(where, read())
    except UnwantedError as reason:
        return LeftOut(where, str(reason))
    except InvalidError as error:
        return Refused(where, str(error))


def decoded(text: str) -> str:
    if UNDECODED.search(text):
        raise InvalidError(NOT_TEXT)
    return text
