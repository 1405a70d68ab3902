"""A full disk stops the worker with its cause, whoever meets it first, and loses nothing."""

import sqlite3
from contextlib import closing

import pytest

from tests.events import AGENT, TASKS, numbers, question, task, tasks
from vitto.adapters import disk
from vitto.adapters.disk import Database, disk_fault
from vitto.adapters.qdrant import EdgeIndex
from vitto.agents.replay.history import History
from vitto.plugins import Plugin, Strict, tool


def overfill(db):
    """SQLite fails as it does on a full disk."""
    db.execute("create table if not exists ballast(bytes)")
    db.execute("pragma max_page_count = 1")
    try:
        db.execute("insert into ballast values (zeroblob(1e7))")
    finally:
        sqlite3.Connection.execute(db, "pragma max_page_count = 1000000")


class Nothing(Strict):
    pass


class Curious(Plugin):
    id = "curious"

    @tool()
    async def look(self, request: Nothing) -> dict[str, float]:
        """Searches the index."""
        return await self.vitto.read.familiarity(question(0), None)


@pytest.fixture
def no_room(monkeypatch):
    def fill():
        monkeypatch.setattr(disk, "LEAST_FREE", 1 << 60)

    return fill


def test_the_index_is_not_written_without_room_and_nothing_is_lost(vitto, no_room, monkeypatch):
    vitto.publish(TASKS, task(0))
    no_room()
    with pytest.raises(OSError, match="MB is free"):
        vitto.context(AGENT, question(0))
    monkeypatch.undo()
    vitto.restart(save=False)
    assert [example.task_id for example in vitto.context(AGENT, question(0)).examples] == ["t0"]


def test_an_index_is_neither_flushed_nor_closed_on_a_disk_with_no_room_at_all(tmp_path, monkeypatch):
    """Either would end the process by SIGBUS."""
    index = EdgeIndex(tmp_path / "qdrant")
    monkeypatch.setattr(disk, "LEAST_TO_FLUSH", 1 << 60)
    with pytest.raises(OSError, match="MB is free"):
        index.flush()
    index.close()
    assert len(index) == 0


def test_a_start_without_room_leaves_the_state_as_it_is(vitto, no_room):
    no_room()
    with pytest.raises(OSError, match="MB is free"):
        vitto.restart()
    assert (vitto.state_folder / "stamp").exists()


def test_a_plugin_that_meets_a_full_disk_does_not_hide_it(start, no_room, monkeypatch):
    vitto = start(plugins=[Curious()])
    vitto.publish(TASKS, task(0))
    no_room()
    with pytest.raises(OSError, match="MB is free"):
        vitto.tool("look")
    monkeypatch.undo()
    with pytest.raises(OSError, match="MB is free"):
        vitto.log.projections.save()


def test_a_replay_that_meets_a_fault_of_the_store_does_not_hide_it(vitto, monkeypatch):
    vitto.publish(TASKS, *tasks(2))
    monkeypatch.setattr(History, "read", lambda *_: overfill(vitto.log.projections.state.store.db))
    with pytest.raises(sqlite3.OperationalError, match="full"):
        vitto.replay()
    monkeypatch.undo()
    vitto.restart(save=False)
    assert (numbers(vitto), vitto.verify().ok) == ([0, 1], True)


def test_a_replay_that_outgrows_its_own_space_fails_alone(vitto, monkeypatch):
    vitto.publish(TASKS, *tasks(2))
    monkeypatch.setattr(History, "read", lambda history, _: overfill(history.db))
    replay = vitto.replay()
    assert (replay.status, "disk is full" in replay.notices[0], vitto.verify().ok) == ("failed", True, True)


def test_a_transaction_that_sqlite_has_dropped_unseen_is_a_disk_fault():
    with closing(Database(":memory:")) as db:
        db.execute("create table numbers(number)")
        db.execute("insert into numbers values (1)")
        db.rollback()
        with pytest.raises(sqlite3.OperationalError) as raised:
            db.execute("insert into numbers values (2)")
    assert disk_fault(raised.value)
