import json

import pytest

from vitto.cli import accuracy
from vitto.errors import InvalidError


class OnTheDriver:
    """Stands where the server would."""

    def __init__(self, vitto):
        self._vitto = vitto

    def call(self, method, path, json, **_):
        (route,) = (route for route in self._vitto.operations.routes if (route.method, route.path) == (method, path))
        return self._vitto.run(self._vitto.operations.call_as_json(route, json))


def pair(first, second, label):
    return {
        "input": "Explain tides.",
        "output_1": f"It is worth {first}.",
        "output_2": f"It is worth {second}.",
        "label": label,
    }


@pytest.fixture
def sets(tmp_path, monkeypatch):
    monkeypatch.setattr(accuracy, "_AT_ONCE", 1)
    (tmp_path / "a.json").write_text(json.dumps([pair(9, 3, 1), pair(3, 9, 2), pair(9, 3, 2)], indent=2))
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, [pair(5, 5, 1), pair(85, 3, 1)])))
    return accuracy.read([tmp_path])


@pytest.mark.parametrize(("named", "called"), [(None, "judge"), ("mine", "mine")])
def test_each_pair_is_right_wrong_tied_or_unscored(judged, model, sets, named, called):
    vitto = judged()
    result = accuracy.measure(OnTheDriver(vitto), sets, named, None)
    assert [row["accuracy"] for row in result["sets"]] == [2 / 3, 1 / 2]
    assert result["total"] == {
        "name": "all",
        "pairs": 5,
        "right": 2,
        "wrong": 1,
        "tied": 1,
        "unscored": 1,
        "accuracy": 0.6,
    }
    assert {call.body["model"] for call in model.calls} == {called}
    assert vitto.stats().spent_today_usd == pytest.approx(model.bill)


def test_what_was_measured_is_reported_when_the_budget_runs_out(judged, model, sets):
    result = accuracy.measure(OnTheDriver(judged(daily_budget_usd=0.011)), sets, None, None)
    assert (0 < result["total"]["pairs"] < 5, "budget" in result["error"]) == (True, True)


def test_a_wrong_file_is_named_before_any_call(tmp_path):
    (file := tmp_path / "pairs.json").write_text(json.dumps([pair(1, 2, 1), pair(1, 2, 3)]))
    with pytest.raises(InvalidError, match=r"pairs.json, pair 2: label"):
        accuracy.read([file])
