"""Learns which sentences an agent's prompts have in common, so that search can leave them out."""

import sqlite3
from collections.abc import Collection, Mapping
from hashlib import blake2b

from vitto.curation import preamble
from vitto.schemas.records import encode


class Boilerplate:
    """Depends on the admitted prompts alone, not on their history, so every worker and every rebuild agrees."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[str, set[int]] = {}
        self._least: dict[str, int] = {}
        for agent_id, piece in db.execute("select agent, piece from boilerplate"):
            self._known.setdefault(agent_id, set()).add(piece)

    def focus(self, agent_id: str, prompt: str) -> str:
        """What a prompt says beyond its agent's boilerplate; all of it, if that is nothing."""
        known = self._known.get(agent_id)
        return (preamble.own_part(prompt, lambda piece: _hash(piece) in known) or prompt) if known else prompt

    def update(self, agent_id: str, prompts: Mapping[str, str], gone: Collection[str], size: int) -> set[str]:
        """Takes the prompts of items that are admitted and the ids of those that are not, of `size` in all.

        Returns the other items whose focus that changes.
        """
        db, known = self._db, self._known.setdefault(agent_id, set())
        rows = [
            (agent_id, _hash(piece), item_id)
            for item_id, prompt in prompts.items()
            if len(prompt) > preamble.MIN_SHARED
            for piece in preamble.pieces(prompt)
        ]
        db.executemany("insert or ignore into pieces values (?, ?, ?)", rows)
        in_doubt = {piece for _, piece, _ in rows} - known
        if gone:
            query = "delete from pieces where agent = ? and id in (select value from json_each(?)) returning piece"
            in_doubt.update(piece for (piece,) in db.execute(query, [agent_id, encode(list(gone)).decode()]))
        least = preamble.least_holders(size)
        if self._least.get(agent_id) != least:
            self._least[agent_id] = least
            query = "select piece from pieces where agent = ? group by piece having count(*) >= ?"
            in_doubt |= known ^ {piece for (piece,) in db.execute(query, [agent_id, least])}
        return {holder for piece in in_doubt for holder in self._judge(agent_id, piece, least)} - prompts.keys()

    def _judge(self, agent_id: str, piece: int, least: int) -> list[str]:
        """Settles whether a piece is boilerplate. If that changes, returns the items that hold it."""
        known, row = self._known[agent_id], (agent_id, piece)
        holders = "select id from pieces where agent = ? and piece = ?"
        common = len(self._db.execute(f"{holders} limit ?", [*row, least]).fetchall()) == least
        if common == (piece in known):
            return []
        if common:
            self._db.execute("insert into boilerplate values (?, ?)", row)
            known.add(piece)
        else:
            self._db.execute("delete from boilerplate where agent = ? and piece = ?", row)
            known.remove(piece)
        return [holder for (holder,) in self._db.execute(holders, row)]


def _hash(piece: str) -> int:
    return int.from_bytes(blake2b(piece.encode(), digest_size=8).digest(), signed=True)
