"""The user's cache of downloads. It hands out a file only if that file matches its pinned hash."""

import hashlib
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from vitto.errors import SetupError

PARALLEL_DOWNLOADS = 6

Advance = Callable[[int], None]
"""Takes the number of bytes that have just arrived."""


@dataclass(frozen=True)
class Pin:
    """One file: its name in the cache, its name at the source, and what it must hold."""

    file: str
    source: str
    size: int
    sha256: str

    def matches(self, path: Path) -> bool:
        try:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


@dataclass(frozen=True)
class Bundle:
    """Files that are needed together.

    `fetch` downloads one of them to anywhere below the folder that it is given, and returns the path.
    It is called from several threads. `advice` tells the user what to do when that goes wrong.
    """

    title: str
    folder: str
    pins: Sequence[Pin]
    fetch: Callable[[Pin, Path, Advance], Path]
    advice: str


def cached(bundle: Bundle) -> list[Path]:
    """The bundle's files in the order of its pins, after fetching any that is absent or damaged.

    Safe to call from several processes at once. A complete cache is only read.
    """
    folder = platformdirs.user_cache_path("vitto").absolute() / bundle.folder
    if _missing(bundle, folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with _turn(bundle, folder):
                if pins := _missing(bundle, folder):
                    _download(bundle, pins, folder)
        except OSError as error:
            raise SetupError(
                f"Cannot store {bundle.title} in {folder}: {error}. Make that folder writable and "
                "check the disk's free space, or set XDG_CACHE_HOME to another folder."
            ) from error
    return [folder / pin.file for pin in bundle.pins]


def _missing(bundle: Bundle, folder: Path) -> list[Pin]:
    return [pin for pin in bundle.pins if not pin.matches(folder / pin.file)]


@contextmanager
def _turn(bundle: Bundle, folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        _say(f"Waiting for another process that is downloading {bundle.title}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _download(bundle: Bundle, pins: list[Pin], folder: Path) -> None:
    # Sources write in place, so a file gets its real name only once it has passed the check.
    staging = folder / ".partial"
    shutil.rmtree(staging, ignore_errors=True)
    abandoned = threading.Event()

    def install(pin: Pin) -> None:
        try:
            path = bundle.fetch(pin, staging / pin.file, advance)
        except Exception as error:  # each HTTP library has an error tree of its own
            raise SetupError(
                f"Could not download {pin.file} for {bundle.title} into {folder}: {_root_cause(error)}. {bundle.advice}"
            ) from error
        if not pin.matches(path):
            raise SetupError(
                f"The download of {pin.file} for {bundle.title} does not match its pinned SHA-256 hash "
                f"and was discarded. A proxy or mirror may have altered it. {bundle.advice}"
            )
        path.replace(folder / pin.file)

    def advance(count: int) -> None:
        # A thread cannot be interrupted, so after Ctrl-C or a failure it gives up at its next chunk.
        if abandoned.is_set():
            raise InterruptedError
        show(count)

    with _progress(bundle.title, sum(pin.size for pin in pins), folder) as show:
        pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
        try:
            list(pool.map(install, pins))
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(staging, ignore_errors=True)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = cause
    line = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    return re.sub(r"(?<=://)[^/\s]+@", "", line)  # a mirror's URL may hold a password


@contextmanager
def _progress(title: str, total: int, folder: Path) -> Iterator[Advance]:
    _say(f"Downloading {title} ({total / 1e6:.1f} MB) to {folder}")
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

        columns = BarColumn(), DownloadColumn(), TransferSpeedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda count: bar.advance(task, count)
    else:
        yield _Quarters(total).advance
    _say(f"Downloaded and verified {title}")


class _Quarters:
    """Progress for a log: one plain line for each quarter."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._arrived = 0
        self._shown = 0
        self._lock = threading.Lock()

    def advance(self, count: int) -> None:
        with self._lock:
            self._arrived += count
            quarter = 4 * self._arrived // self._total
            if self._shown < quarter <= 4:
                self._shown = quarter
                _say(f"  {25 * quarter}%")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
