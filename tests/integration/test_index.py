"""One contract for Qdrant's Edge and its server. Without Docker, the client's local mode stands in for the server."""

import asyncio
import uuid
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from qdrant_client import QdrantClient
from qdrant_client.http.exceptions import ResponseHandlingException

from tests import services
from tests.events import TASKS, task
from vitto.adapters import qdrant, qdrant_server
from vitto.adapters.embeddings import DIMENSIONS
from vitto.adapters.points import PAGE, Facets, Point, Shelf
from vitto.adapters.qdrant import MOST_UNLINKED, EdgeIndex
from vitto.adapters.qdrant_server import ServerIndex
from vitto.errors import UnavailableError
from vitto.projections.folder import Elsewhere, Projections
from vitto.testing import Driver, driver

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

OURS, THEIRS, RULES = Shelf("a", "acme", "active"), Shelf("a", None, "active"), Shelf("a", None, "active", "knowledge")


@pytest.fixture(scope="module")
def client():
    with services.qdrant() as url:
        yield qdrant_server.connect(url, None) if url else QdrantClient(":memory:")


@pytest.fixture
def name():
    return qdrant_server.PREFIX + uuid.uuid4().hex


@pytest.fixture(params=["edge", "server"])
def reopen(request, client, name, tmp_path):
    opened = []

    def again():
        for index in opened[-1:]:
            index.flush()
            index.close()
        opened.append(EdgeIndex(tmp_path / "qdrant") if request.param == "edge" else ServerIndex(client, name, False))
        return opened[-1]

    yield again
    opened[-1].close()


@pytest.fixture
def index(reopen):
    return reopen()


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


def towards(cosine):
    return np.array([cosine, (1 - cosine**2) ** 0.5] + [0] * (DIMENSIONS - 2), np.float32)


def named(number):
    return f"{number:032x}"


def point(number, cosine=1.0, shelf=OURS, text="words", **more):
    return Point(named(number), [shelf], towards(cosine), text, **more)


def numbers(hits):
    return [int(hit.id, 16) for hit in hits]


async def stored(index):
    return [each async for page in index.pages() for each in page]


def test_the_nearest_are_those_on_the_shelves_that_are_named(index, run):
    run(index.put([point(1, 0.5), point(2, 0.9), point(3, 1, THEIRS), point(4, 0.1)]))
    hits = run(index.nearest([OURS], towards(1), 10, 0.3))
    assert (numbers(hits), [hit.cosine for hit in hits]) == ([2, 1], pytest.approx([0.9, 0.5]))
    assert numbers(run(index.nearest([OURS, THEIRS], towards(1), 2, -1, [named(2)]))) == [3, 1]
    assert run(index.nearest([], towards(1), 10, -1)) == []


def test_a_rare_word_counts_for_more_than_a_common_one(index, run):
    texts = ["error in the query", "error in the index", "code E4012", "sunny weather"]
    run(index.put([point(number, 0.5, text=text) for number, text in enumerate(texts)]))
    hits = run(index.matching([OURS], "error E4012", 10))
    assert (numbers(hits)[0], set(numbers(hits)), hits[0].vector[0]) == (2, {0, 1, 2}, pytest.approx(0.5))
    assert run(index.matching([THEIRS], "error", 10)) == run(index.matching([OURS], "?", 10)) == []


def test_an_item_with_several_points_is_found_once_by_its_best(index, run):
    run(index.put([point(1, 0.4, RULES), point(2, 0.8, RULES, item_id=named(1))]))
    assert [(hit.id, round(hit.cosine, 2)) for hit in run(index.nearest([RULES], towards(1), 10, 0))] == [
        (named(1), 0.8)
    ]


def test_facets_take_one_from_each_group(index, run):
    run(index.put([point(1, facets=["a", "x"]), point(2, 0.9, facets=["b", "x"]), point(3, 0.8, facets=["a", "y"])]))
    assert numbers(run(index.nearest(Facets([["a", "b"], ["x"]]), towards(1), 10, 0))) == [1, 2]
    assert numbers(run(index.nearest(Facets([]), towards(1), 10, 0))) == [1, 2, 3]


def test_what_is_put_again_or_removed_stays_so(index, reopen, run):
    run(index.put([point(1), point(2)]))
    run(index.put([point(1, 0.5, THEIRS)]))
    run(index.remove([named(2), named(3)]))
    index = reopen()
    (only,) = run(stored(index))
    assert (only.id, only.shelves, only.vector[0], len(index)) == (named(1), {THEIRS}, 0.5, 1)
    assert (run(index.has(named(1))), run(index.has(named(2))), run(index.is_there())) == (True, False, True)


def test_a_rewrite_keeps_every_point_and_the_writes_that_come_meanwhile(index, run):
    run(index.put([point(number, text=f"word{number}") for number in range(2 * PAGE + 1)]))

    async def both():
        rewriting = asyncio.create_task(index.rewrite())
        await asyncio.sleep(0)
        await index.remove([named(0), named(2 * PAGE)])
        await index.put([point(1, shelf=THEIRS)])
        await rewriting

    run(both())
    assert sorted(numbers(run(stored(index)))) == list(range(1, 2 * PAGE))
    assert numbers(run(index.nearest([THEIRS], towards(1), 10, 0))) == [1]
    assert numbers(run(index.matching([OURS], "word7", 10))) == [7]


@pytest.fixture
def vitto(client, name, monkeypatch):
    elsewhere = Elsewhere(name, partial(ServerIndex, client, name))
    monkeypatch.setattr(driver, "Projections", partial(Projections, elsewhere=elsewhere))
    with Driver() as made:
        made.publish(TASKS, task(0), task(1), task(2, prompt="Explain the volcanoes."))
        yield made


def own(client, name):
    return [each.name for each in client.get_collections().collections if each.name.startswith(name)]


def served(vitto):
    return [item.task_id for item in vitto.context("coder", "How do volcanoes form?").examples]


def test_a_worker_on_a_server_learns_erases_and_rebuilds_and_leaves_one_collection(vitto, client, name):
    assert (len(vitto.examples(status="active")), len(served(vitto))) == (2, 1)
    before = own(client, name)
    vitto.erase(agent_id="coder", task_id="t1")
    vitto.run(vitto.log.projections.scrub())
    assert (len(own(client, name)), own(client, name) != before, client.count(name).count) == (1, True, 1)
    vitto.restart(rebuild=True)
    assert (len(own(client, name)), len(served(vitto)), vitto.verify().ok) == (1, 1, True)


def test_a_lost_collection_is_noticed_and_filled_again(vitto, client, name):
    expected = served(vitto)
    client.delete_collection(*own(client, name))
    with pytest.raises(UnavailableError, match="collection"):
        vitto.run(vitto.operations.ready())
    vitto.restart()
    assert (served(vitto), vitto.verify().ok) == (expected, True)


def test_while_the_server_is_away_no_twin_gets_in_and_nothing_is_lost(vitto, client, monkeypatch):
    def away(*_, **__):
        raise ResponseHandlingException(ConnectionRefusedError())

    with monkeypatch.context() as patch:
        for call in ("upsert", "query_points"):
            patch.setattr(client, call, away)
        with pytest.raises(UnavailableError, match="VITTO_QDRANT_URL"):
            vitto.publish(TASKS, task(3), task(4, prompt="Explain the sourdough."))
    vitto.settle()
    assert (vitto.fate("coder", "t3").status, vitto.fate("coder", "t4").reason) == ("active", "duplicate")
    assert vitto.verify().ok


@pytest.fixture
def crowded(tmp_path, run):
    """Enough points for a graph, and the vector of each."""
    vectors = np.random.default_rng(1).normal(size=(MOST_UNLINKED, 8)) @ np.eye(8, DIMENSIONS)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    with closing(EdgeIndex(tmp_path / "qdrant")) as index:
        run(index.put(Point(named(n), [OURS if n else THEIRS], its, f"word{n}") for n, its in enumerate(vectors)))
        yield index, vectors


def test_a_graph_finds_what_a_scan_finds_and_keeps_the_writes_that_come_while_it_is_built(crowded, run, tmp_path):
    index, vectors = crowded

    async def both():
        linking = asyncio.create_task(index.link())
        await asyncio.sleep(0)
        await index.remove([named(1)])
        await index.put([point(2, shelf=THEIRS)])
        assert not linking.done()
        await linking

    run(both())
    assert (len(index), index.unlinked < 10, run(index.has(named(1)))) == (MOST_UNLINKED - 1, True, False)
    assert set(numbers(run(index.nearest([THEIRS], vectors[5], 10, -1, exact=False)))) == {0, 2}
    assert numbers(run(index.matching([OURS], "word7", 10))) == [7]
    for vector in vectors[:50]:
        assert numbers(run(index.nearest([OURS], vector, 4, -1, exact=False))) == numbers(
            run(index.nearest([OURS], vector, 4, -1))
        )
    assert [path.name for path in tmp_path.iterdir()] == ["qdrant"]


def test_a_graph_that_cannot_be_built_costs_no_point_and_is_not_tried_again_at_once(crowded, run, monkeypatch, caplog):
    index, vectors = crowded
    monkeypatch.setattr(qdrant, "_LINK", "raise SystemExit(3)")
    run(index.link())
    run(index.link())
    assert caplog.text.count("ended with the code 3") == 1
    assert (len(index), numbers(run(index.nearest([OURS], vectors[9], 1, -1, exact=False)))) == (MOST_UNLINKED, [9])


def test_a_rewrite_does_not_wait_for_a_graph_and_leaves_no_copy(crowded, run, monkeypatch, tmp_path):
    index, _ = crowded
    monkeypatch.setattr(qdrant, "_LINK", "import time; time.sleep(600)")

    async def both():
        await asyncio.gather(index.link(), index.rewrite())

    run(both())
    assert (len(index), [path.name for path in tmp_path.iterdir()]) == (MOST_UNLINKED, ["qdrant"])
