"""Cursors. One names the last row of its page, so it holds on any worker and while rows are added."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

import msgspec

from vitto.errors import InvalidError


def write_cursor(position: object) -> str:
    return urlsafe_b64encode(msgspec.msgpack.encode(position)).decode().rstrip("=")


def read_cursor(cursor: str, position_type: Any) -> Any:
    try:
        return msgspec.msgpack.decode(urlsafe_b64decode(cursor + "=="), type=position_type)
    except ValueError:
        raise InvalidError("cursor: pass the nextCursor of the page before, unchanged") from None
