"""What `vitto publish` and `vitto import` share: files are read, sent in chunks, and summed up."""

import json
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol, cast

from pydantic.alias_generators import to_camel
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from vitto.cli import show
from vitto.errors import InvalidError
from vitto.formats.files import reading
from vitto.formats.files.rows import Header, LeftOut, Piece, Refused, Row
from vitto.formats.secrets import scrub

_CHUNK_BYTES = 4 << 20
_LONGEST_RUN = 10  # of rows that are refused for one cause, and each named


class Reader(Header, Protocol):
    def read(self, pieces: Iterable[Piece]) -> Iterator[Row | Refused | LeftOut]: ...

    def finish(self) -> Iterator[Row | Refused | LeftOut]:
        """The rows that come only once every file has been read."""


@dataclass
class Summary(ABC):
    rejected: list[dict[str, str]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    @abstractmethod
    def lines(self) -> list[str]: ...


class Sender(ABC):
    """It holds one chunk at a time, so that a file of any size fits in memory."""

    summary: Summary

    def __init__(self, reader: Reader, options: reading.Options, chunk_rows: int) -> None:
        self._reader, self._options, self._chunk_rows = reader, options, chunk_rows
        self._places: list[str] = []  # of all that was read since the last flush; the two below index it
        self._chunk: dict[int, tuple[Any, bytes]] = {}
        self._errors: dict[int, str] = {}
        self._size = 0

    def run(self, paths: Sequence[Path], progress: bool) -> None:
        """Nothing is sent if one of the files isn't there."""
        sizes = {path: _size(path) for path in reading.files_in(paths)}
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        hidden = not (progress and sys.stderr.isatty())
        with Progress(*columns, TimeRemainingColumn(), console=show.errors, transient=True, disable=hidden) as bar:
            task, done, rows = bar.add_task("Reading", total=sum(sizes.values()) or None), 0, 0
            for path, size in sizes.items():
                for position in self._take(path):
                    rows += 1
                    bar.update(task, completed=done + position, description=f"{rows:,} rows")
                done += size
            for row in self._reader.finish():
                self._note(row.where, row)
            self.flush()

    def add(self, path: Path) -> None:
        for _ in self._take(path):
            pass

    def flush(self) -> None:
        if self._chunk:
            self._errors |= self._send(self._chunk)
        errors = sorted(self._errors.items())
        self.summary.rejected += [{"where": self._places[number], "error": error} for number, error in errors]
        self._places, self._chunk, self._errors, self._size = [], {}, {}, 0

    def report(self, as_json: bool) -> int:
        """Prints the summary, and returns the exit code."""
        summary = self.summary
        if as_json:
            self._tell(json.dumps({to_camel(name): value for name, value in vars(summary).items()}, indent=2))
            return int(bool(summary.rejected))
        for error, run in groupby(summary.rejected, lambda rejection: rejection["error"]):
            places = [rejection["where"] for rejection in run]
            for place in places if len(places) <= _LONGEST_RUN else places[:1]:
                show.complaint(f"{place}: {error}")
            if len(places) > _LONGEST_RUN:
                show.complaint(f"The same for {len(places) - 1:,} more, up to {places[-1]}. --json lists each.")
        left_out = [f"Left out: {counted(summary.left_out)}."] * bool(summary.left_out)
        for line in [*summary.lines(), *left_out]:
            self._tell(line)
        return int(bool(summary.rejected))

    def _tell(self, line: str) -> None:
        show.line(line)

    @abstractmethod
    def _encode(self, value: Any) -> bytes:
        """Raises `InvalidError` to refuse the row."""

    @abstractmethod
    def _send(self, chunk: dict[int, tuple[Any, bytes]]) -> dict[int, str]:
        """Takes each row's value and bytes by its number, and returns the errors by theirs."""

    def _take(self, path: Path) -> Iterator[int]:
        """After each row, tells how much of the file has been read."""
        name = "standard input" if path == reading.STANDARD_INPUT else str(path)
        try:
            with _open(path) as file:
                for row in self._reader.read(reading.read(file, path, self._reader, self._options)):
                    self._note(", ".join(filter(None, [name, row.where])), row)
                    yield file.tell() if file.seekable() else 0
        except BrokenPipeError:
            raise
        except OSError as error:
            self._note(name, Refused("", f"it can't be read: {error.strerror or error}"))

    def _note(self, place: str, row: Row | Refused | LeftOut) -> None:
        if isinstance(row, LeftOut):
            self.summary.left_out[row.reason] += 1
            return
        number = len(self._places)
        self._places.append(place)
        if isinstance(row, Refused):
            self._errors[number] = scrub(row.error)
            return
        try:
            raw = self._encode(row.value)
        except InvalidError as error:
            self._errors[number] = scrub(str(error))
            return
        self._chunk[number] = row.value, raw
        self._size += len(raw)
        if self._size > _CHUNK_BYTES or len(self._chunk) == self._chunk_rows:
            self.flush()


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def json_array(values: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(values) + b"]"


def _size(path: Path) -> int:
    try:
        return 0 if path == reading.STANDARD_INPUT else path.stat().st_size
    except OSError as error:
        raise InvalidError(f"{path} can't be read: {error.strerror}") from None


def _open(path: Path) -> AbstractContextManager[BufferedReader]:
    return nullcontext(cast(BufferedReader, sys.stdin.buffer)) if path == reading.STANDARD_INPUT else path.open("rb")
