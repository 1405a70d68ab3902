"""The state folder: a store, an index and their fold, opened and saved together."""

import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from vitto.adapters import embeddings
from vitto.adapters.disk import require_room
from vitto.adapters.embeddings import Embedder
from vitto.adapters.points import Index
from vitto.adapters.qdrant import EdgeIndex
from vitto.errors import UnavailableError
from vitto.projections.fold import Fold
from vitto.projections.index import ItemIndex
from vitto.projections.state import NewTable, State
from vitto.projections.store import LAYOUT, Store
from vitto.schemas.keys import Keyring
from vitto.schemas.policy import Defaults

_NOT_OURS = "it is incomplete, or of another ledger or version"

log = logging.getLogger(__name__)


class Elsewhere(NamedTuple):
    """An index outside the folder. `open` is told whether to start it afresh."""

    name: str
    open: Callable[[bool], Index]


class Projections:
    """A folder that is damaged, or of another ledger, layout or embedding model, is started afresh."""

    def __init__(
        self,
        folder: Path,
        keys: Keyring | None,
        defaults: Defaults,
        embedder: Embedder,
        new_table: NewTable,
        elsewhere: Elsewhere | None = None,
    ) -> None:
        """Without `keys`, it only reads what is saved, and is of no use until `belong_to`."""
        self._folder, self._elsewhere, self._given = folder, elsewhere, (defaults, embedder, new_table)
        self._stamp, self._mark, self._opened = folder / "stamp", folder / "scrubbed", ExitStack()
        index = elsewhere.name if elsewhere else "qdrant"
        self._version = f"layout {LAYOUT}, model {embeddings.MODEL}, index {index}, ledger ".encode()
        shutil.rmtree(folder / "scratch", ignore_errors=True)
        self._fault = self._open_saved()
        if keys is not None:
            self.belong_to(keys)

    def belong_to(self, keys: Keyring) -> None:
        """Keeps what was saved only if it is of the ledger that has these keys."""
        self._keys, stamp = keys, self._version + f"{keys.digest('stamp')}\n".encode()
        fault = self._fault or (None if self._stamp.read_bytes() == stamp else _NOT_OURS)
        self.is_new = fault is not None
        if fault is not None:
            self.close()
            if self._folder.exists():
                log.warning("%s is rebuilt from the ledger, because %s.", self._folder, fault)
                shutil.rmtree(self._folder)
            self._folder.mkdir(parents=True)
            self._open(afresh=True)
            self._stamp.write_bytes(stamp)

    def save(self) -> None:
        self.index.qdrant.flush()
        self.state.save()

    def close(self) -> None:
        """Saves nothing: after a fault, what is in memory may be half of a commit."""
        self._opened.close()

    @property
    def needs_scrubbing(self) -> bool:
        return bool(self.state.erased_at) and not (self._mark.exists() and self._mark.read_bytes() == self._erasures())

    async def scrub(self) -> None:
        """Writes the index and the store anew, since both keep what is deleted in their free space."""
        erasures = self._erasures()
        for agent_id in list(self.index.outdated):
            await self.index.refresh(agent_id)
        await self.index.qdrant.rewrite()
        self.save()
        if self.state.store.rewrite():
            self._mark.write_bytes(erasures)

    def note_scrubbed(self) -> None:
        """A folder that was built after an erasure has never held its text."""
        self._mark.write_bytes(self._erasures())

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """What a kill leaves of it goes at the next start."""
        (self._folder / "scratch").mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self._folder / "scratch") as name:
            yield Path(name)

    @contextmanager
    def scratch(self, defaults: Defaults | None = None) -> Iterator[Projections]:
        """Empty ones, for the length of the block."""
        with self.scratch_folder() as folder:
            given = defaults or self.state.defaults, self.index.embedder
            with closing(Projections(folder / "state", self._keys, *given, lambda name: {})) as projections:
                yield projections

    def _erasures(self) -> bytes:
        return str(sum(head.erasures for head in self.state.heads.values())).encode()

    def _open_saved(self) -> str | None:
        """Returns why it can't be used, if it can't."""
        names = "stamp", "state.sqlite", *["qdrant"] * (not self._elsewhere)
        is_whole = all((self._folder / name).exists() for name in names)
        if not (is_whole and (stamp := self._stamp.read_bytes()).startswith(self._version)):
            return _NOT_OURS
        require_room(self._folder)  # here, where the lack of it can't pass for damage
        self._stamp.unlink()  # so that damage which crashes the process is found too
        try:
            self._open(afresh=False)
        except KeyboardInterrupt, UnavailableError:
            self._stamp.write_bytes(stamp)
            raise
        except BaseException as error:  # Qdrant's panics are no `Exception`
            return f"it is damaged ({error})"
        self._stamp.write_bytes(stamp)
        return None

    def _open(self, afresh: bool) -> None:
        defaults, embedder, new_table = self._given
        with ExitStack() as opened, ThreadPoolExecutor(1, "check") as beside:
            store = opened.enter_context(closing(Store(self._folder / "state.sqlite")))
            checked = beside.submit(store.check)
            self.state = State(store, defaults, new_table)
            checked.result()
            qdrant = self._elsewhere.open(afresh) if self._elsewhere else EdgeIndex(self._folder / "qdrant")
            self.index = ItemIndex(self.state, opened.enter_context(closing(qdrant)), embedder)
            if self.index.lacks_points():
                raise sqlite3.DatabaseError("the index has fewer items than the store")
            self.fold = Fold(self.state, self.index)
            self._opened = opened.pop_all()
