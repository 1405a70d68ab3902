"""Learns which sentences an agent's prompts have in common, so that search can leave them out."""

import sqlite3
from hashlib import blake2b

from vitto.curation import preamble


class Boilerplate:
    """Holds hashes, so that no text outlives its item here."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[str, set[int]] = {}
        for agent_id, piece in db.execute("select agent, piece from boilerplate"):
            self._known.setdefault(agent_id, set()).add(piece)

    def focus(self, agent_id: str, prompt: str) -> str:
        """What a prompt says beyond its agent's boilerplate; all of it, if that is nothing."""
        known = self._known.get(agent_id)
        return (preamble.own_part(prompt, lambda piece: _hash(piece) in known) or prompt) if known else prompt

    def learn(self, agent_id: str, item_id: str, prompt: str, prompts: int) -> set[str]:
        """Counts one of the agent's `prompts`, and returns the other items whose focus that changes."""
        if len(prompt) <= preamble.MIN_SHARED:
            return set()
        known = self._known.setdefault(agent_id, set())
        changed = set()
        for piece in set(map(_hash, preamble.pieces(prompt))) - known:
            row = agent_id, piece
            self._db.execute("insert or ignore into pieces values (?, ?, ?)", [*row, item_id])
            holders = self._db.execute("select id from pieces where agent = ? and piece = ?", row).fetchall()
            if preamble.is_boilerplate(len(holders), prompts):
                self._db.execute("insert into boilerplate values (?, ?)", row)
                self._db.execute("delete from pieces where agent = ? and piece = ?", row)
                known.add(piece)
                changed.update([holder for (holder,) in holders])
        return changed - {item_id}


def _hash(piece: str) -> int:
    return int.from_bytes(blake2b(piece.encode(), digest_size=8).digest(), signed=True)
