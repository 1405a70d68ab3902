"""Cursors. One names the last row of its page, so it holds on any worker and while rows are added."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import msgspec

from vitto.errors import InvalidError
from vitto.schemas.replies import Page
from vitto.schemas.requests import PageQuery

Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]  # what SQLite takes


def write_cursor(position: object) -> str:
    return urlsafe_b64encode(msgspec.msgpack.encode(position)).decode().rstrip("=")


def read_cursor(cursor: str, position_type: Any) -> Any:
    try:
        return msgspec.msgpack.decode(urlsafe_b64decode(cursor + "=="), type=position_type)
    except ValueError:
        raise InvalidError("cursor: pass the nextCursor of the page before, unchanged") from None


def slice_of[T](
    rows: Iterable[T], query: PageQuery, key: Callable[[T], Any], key_type: Any
) -> tuple[list[T], str | None]:
    """A page of rows in the order of `key`, and the cursor of the next."""
    after = read_cursor(query.cursor, key_type) if query.cursor else None
    rest = sorted((row for row in rows if after is None or key(row) > after), key=key)
    return rest[: query.limit], write_cursor(key(rest[query.limit - 1])) if len(rest) > query.limit else None


def page_of[T](rows: Sequence[T], query: PageQuery) -> Page[T]:
    """A page of a ranking, which is worked out anew for each."""
    ranked, cursor = slice_of(enumerate(rows), query, lambda row: row[0], Number)
    return Page(items=[row for _, row in ranked], total=len(rows), next_cursor=cursor)
