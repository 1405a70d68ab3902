"""A disk that is full or failing: how to see it coming, how to know its errors, and a database that minds them."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

LEAST_FREE = 64 << 20
LEAST_TO_FLUSH = 8 << 20
"""What was written while there was room may still be flushed with less."""

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def require_room(folder: Path, more: int = 0, to_flush: bool = False) -> None:
    """For files that are mapped into memory. A write to one that finds no room ends the process by SIGBUS."""
    if shutil.disk_usage(folder).free < (least := LEAST_TO_FLUSH if to_flush else LEAST_FREE + more):
        raise OSError(errno.ENOSPC, f"less than {least >> 20} MB is free")


def disk_fault(error: BaseException | None) -> BaseException | None:
    """The error behind this one that says that a file could not be written, if any. Qdrant's say so only in words."""
    if error is None or getattr(error, "errno", None) in _NO_ROOM:
        return error
    if type(error) is Exception and any(os.strerror(code) in str(error) for code in _NO_ROOM):
        return error
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return error
    behind = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__ or error.__context__]
    return next(filter(None, map(disk_fault, behind)), None)


class _RolledBackError(sqlite3.OperationalError):
    sqlite_errorcode = sqlite3.SQLITE_IOERR


class Database(sqlite3.Connection):
    """After a disk fault it raises that at every use, so it is no matter who caught it first.

    SQLite may then have dropped the open transaction, and would go on as if that had never been.
    """

    _fault: BaseException | None = None
    _has_writes = False

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._use(super().execute, sql, parameters)

    def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:
        return self._use(super().executemany, sql, parameters)

    def commit(self) -> None:
        self._use(super().commit)

    def note(self, error: BaseException) -> None:
        self._fault = self._fault or disk_fault(error)

    def check(self) -> None:
        if self._has_writes and not self.in_transaction:  # a fault while rows were being read
            self.note(_RolledBackError("SQLite has dropped what was not yet saved"))
        if self._fault is not None:
            raise self._fault

    def _use[T](self, method: Callable[..., T], *arguments: Any) -> T:
        self.check()
        try:
            return method(*arguments)
        except sqlite3.Error as error:
            self.note(error)
            raise
        finally:
            self._has_writes = self.in_transaction
