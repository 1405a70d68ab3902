"""The state folder: a store, an index and their fold, opened and saved together."""

import logging
import shutil
from pathlib import Path

from vitto.adapters.embeddings import MODEL, Embedder
from vitto.adapters.qdrant import EdgeIndex
from vitto.projections.fold import Fold
from vitto.projections.index import ItemIndex
from vitto.projections.state import NewTable, State
from vitto.projections.store import LAYOUT, Store
from vitto.schemas.keys import Keyring
from vitto.schemas.policy import Defaults

log = logging.getLogger(__name__)


class Projections:
    def __init__(
        self, folder: Path, keys: Keyring, defaults: Defaults, embedder: Embedder, new_table: NewTable
    ) -> None:
        stamp = f"layout {LAYOUT}, model {MODEL}, ledger {keys.digest('stamp')}\n"
        stamp_file, database, vectors = folder / "stamp", folder / "state.sqlite", folder / "qdrant"
        whole = all(path.exists() for path in (stamp_file, database, vectors))
        if folder.exists() and not (whole and stamp_file.read_text() == stamp):
            log.warning("%s is incomplete, or of another ledger or version. Rebuilding it from the ledger.", folder)
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.state = State(Store(database), defaults, new_table)
        self.index = ItemIndex(self.state, EdgeIndex(vectors), embedder)
        self.fold = Fold(self.state, self.index)
        if not stamp_file.exists():
            stamp_file.write_text(stamp)

    def save(self) -> None:
        self.index.qdrant.flush()
        self.state.save()

    def close(self) -> None:
        """Saves nothing: after a fault, what is in memory may be half of a commit."""
        self.index.qdrant.close()
        self.state.store.close()
