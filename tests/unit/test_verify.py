"""The state is only a copy: damage is found and mended, and the answers stay the same."""

import os
import shutil
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from tests.events import (
    AGENT,
    DECISIONS,
    OUTCOMES,
    TASKS,
    answers,
    decision,
    item_id,
    outcome,
    outputs,
    question,
    task,
    tasks,
)
from vitto.adapters import embeddings
from vitto.adapters.points import Point, Shelf
from vitto.projections.folder import Projections
from vitto.schemas.keys import Keyring


@pytest.fixture
def vitto(judged):
    vitto = judged()
    vitto.publish(TASKS, *tasks(12), task(12, score=6))
    vitto.publish(DECISIONS, decision())
    vitto.context(AGENT, question(0), task_id="t20")
    vitto.publish(OUTCOMES, outcome(20), outcome(3, success=False))
    vitto.review(item_id(vitto, 1), "reject")
    return vitto


def everything(vitto):
    return answers(vitto), vitto.context(AGENT, question(0)), vitto.explain(AGENT, "t0")


def stray(vitto, point_id):
    return Point(point_id, [Shelf(f"agent:{AGENT}", None, "active")], embeddings.array(vector(vitto, "Else")), "Else")


def vector(vitto, text):
    return vitto.run(vitto.log.projections.index.embedder.embed([text]))[0]


FAULTS = {
    "table tallies": lambda v, p: p.state.tallies.update({AGENT: replace(p.state.tallies[AGENT], tasks=99)}),
    "table corpora": lambda v, p: p.state.corpora[AGENT].active.update([None]),
    "store tasks": lambda v, p: p.state.store.db.execute("delete from tasks where rowid = 1"),
    "store items": lambda v, p: p.state.store.db.execute("update items set status = 'review' where status = 'active'"),
    "store item_counts": lambda v, p: p.state.store.db.execute("update item_counts set count = count + 1"),
    "store content": lambda v, p: p.state.store.db.execute("update content set body = (select max(body) from content)"),
    "index missing": lambda v, p: v.run(p.index.qdrant.remove([item_id(v)])),
    "index extra": lambda v, p: v.run(p.index.qdrant.put([stray(v, "0" * 32)])),
    "index stale": lambda v, p: v.run(p.index.qdrant.put([stray(v, item_id(v))])),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_verify_names_a_difference_and_repairs_it(vitto, fault):
    before = everything(vitto)
    assert vitto.verify().ok
    FAULTS[fault](vitto, vitto.log.projections)
    first = vitto.verify().differences[0]
    assert all(word in f"{first.where} {first.detail}" for word in fault.split())
    assert first.examples

    assert vitto.verify(repair=True).repaired
    assert (vitto.verify().differences, everything(vitto)) == ([], before)
    vitto.publish(TASKS, task(30, agentId="other"))
    vitto.restart()
    assert (vitto.verify().ok, vitto.agent("other").corpus.active) == (True, 1)


def overwrite(file, start):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(b"\xa5" * 40_000)


DAMAGE = {
    "header": lambda folder: overwrite(folder / "state.sqlite", 0),
    "middle": lambda folder: overwrite(folder / "state.sqlite", 50_000),
    "cut": lambda folder: os.truncate(folder / "state.sqlite", 20_000),
    "emptied": lambda folder: os.truncate(folder / "state.sqlite", 0),
    "stamp": lambda folder: overwrite(folder / "stamp", 0),
    "no index": lambda folder: shutil.rmtree(folder / "qdrant"),
    "no segments": lambda folder: shutil.rmtree(folder / "qdrant" / "segments"),
    "index files": lambda folder: [overwrite(file, 0) for file in (folder / "qdrant").rglob("*") if file.is_file()],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_is_rebuilt_with_no_model_call(vitto, model, monkeypatch, damage):
    before, calls, reopen = everything(vitto), len(model.calls), vitto._open
    monkeypatch.setattr(vitto, "_open", lambda: (DAMAGE[damage](vitto.state_folder), reopen())[1])
    vitto.restart()
    assert (everything(vitto), len(model.calls), vitto.verify().ok) == (before, calls, True)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_folder_that_is_read_before_its_ledger_is_known_is_kept_only_if_it_is_that_ledgers(vitto, tmp_path, is_ours):
    saved = vitto.log.projections
    saved.save()
    folder = shutil.copytree(vitto.state_folder, tmp_path / "copy")
    opened = partial(Projections, folder, None, saved.state.defaults, saved.index.embedder, lambda name: {})
    opened().close()  # as when Kafka doesn't answer
    with closing(opened()) as projections:
        projections.belong_to(vitto._keys if is_ours else Keyring(b"another key"))
        assert (projections.is_new, projections.state.knows(AGENT)) == (not is_ours, is_ours)


def test_after_a_change_of_the_embedding_model_no_old_vector_is_used(vitto, monkeypatch):
    """Field report 13. The other model's vectors are the first's, backwards."""
    embedder = vitto.log.projections.index.embedder
    monkeypatch.setattr(embeddings, "MODEL", "another model")
    monkeypatch.setattr(embedder, "_cached", lambda text: np.frombuffer(embedder._embed(text), "<f4")[::-1].tobytes())
    vitto.restart()
    vitto.advance(hours=1)
    assert outputs(vitto, question(2))[0] == "Answer 2."
    vitto.configure(AGENT, policy={"starterAllowance": 20})
    vitto.publish(TASKS, task(30, prompt=question(2).lower()))
    assert vitto.fate(AGENT, "t30").reason == "duplicate"

    async def pages():
        return [page async for page in vitto.log.projections.index.qdrant.pages()]

    (points,) = vitto.run(pages())
    (point,) = (point for point in points if point.id == item_id(vitto, 2))
    assert point.vector == pytest.approx(embeddings.array(vector(vitto, question(2))))
