"""Calls one hook, and turns whatever comes of it into an answer that is safe to act on."""

import asyncio
from collections.abc import Callable
from traceback import format_exception_only
from typing import Any, NamedTuple, get_args

from msgspec import Struct

from vitto.curation.excerpts import excerpt
from vitto.formats.secrets import scrub
from vitto.plugins.api import FollowUp, Learn, Plugin, Remember, Skip, Veto
from vitto.schemas.items import Refusal
from vitto.schemas.records import MAX_RECORD_BYTES, encode

_ERROR_LENGTH = 2000
_REASONS = get_args(Refusal)

Accept = Callable[[Any], Any]
"""Takes what a hook returned, unless that is None, and gives the answer or raises."""


class Call(Struct, frozen=True):
    hook: str
    arguments: tuple[Any, ...]
    accept: Accept | None = None  # None takes anything
    only: str | None = None  # the one plugin that an event is sent to again


class Fault(NamedTuple):
    error: str
    raised: BaseException | None = None
    arguments: tuple[Any, ...] = ()  # which the error may quote


async def answer(plugin: Plugin, call: Call) -> Any:
    try:
        returned = await getattr(plugin, call.hook)(*call.arguments)
        return returned if returned is None or call.accept is None else call.accept(returned)
    except (Exception, SystemExit, asyncio.CancelledError) as raised:
        task = asyncio.current_task()
        if isinstance(raised, asyncio.CancelledError) and task is not None and task.cancelling():
            raise  # the deadline, or the worker is stopping
        cause = "".join(format_exception_only(raised)).strip()
        error = f"{call.hook} failed with {cause}".encode(errors="replace").decode()  # no store takes a lone surrogate
        return Fault(excerpt(scrub(error), _ERROR_LENGTH), raised, call.arguments)


def about_task(returned: Any) -> Any:
    return returned if type(returned) is Learn else _skip(returned, "Learn")


def about_statement(returned: Any) -> Any:
    if type(returned) is not Remember:
        return _skip(returned, "Remember")
    remember = Remember(scrub(returned.content), tuple(map(scrub, returned.tags)), returned.promotable)
    if len(encode(remember)) > MAX_RECORD_BYTES - 10_000:
        raise ValueError("it is too large to store")
    return remember


def about_admission(returned: Any) -> Any:
    return one_of(returned, Veto, FollowUp)


def about_twins(returned: Any) -> Any:
    return one_of(returned, FollowUp)


def one_of(returned: Any, *types: type) -> Any:
    if type(returned) not in types:
        raise TypeError(f"it must return {', '.join(t.__name__ for t in types)} or None, and returned {returned!r}")
    return returned


def _skip(returned: Any, other: str) -> Skip:
    if type(returned) is not Skip or returned.reason not in _REASONS:
        raise TypeError(f"it must return {other}, Skip with a known reason, or None, and returned {returned!r}")
    return returned
