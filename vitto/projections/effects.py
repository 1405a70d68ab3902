"""What serving did: each item's outcomes, and each agent's lift over its holdout."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache

from vitto.curation import arms
from vitto.curation.arms import LEAST_OUTCOMES, Arms
from vitto.projections.store import Store
from vitto.schemas.items import TaskRecord
from vitto.schemas.replies import Lift, Side, Usage

Holdouts = Mapping[float, Arms]

_SMALL_LIFT, _HOPED_LIFT = 0.05, 0.1
_outcomes_to_show = lru_cache(4096)(arms.outcomes_to_show)  # a list of agents asks the same again and again


class Credits:
    """The changes of one commit. They only add up, so the order of the partitions doesn't matter."""

    def __init__(self) -> None:
        self._tasks = Counter[tuple[str, bool | None]]()
        self._served: list[tuple[str, str]] = []
        self.repeats = Counter[str]()

    def count(self, holdouts: dict[float, Arms], key: str, before: TaskRecord, after: TaskRecord) -> dict[float, Arms]:
        """Returns the agent's holdouts, with the task as it is now."""
        known = before.served.items if before.served else ()
        self._served += [(item_id, key) for item_id in after.served.items[len(known) :]] if after.served else []
        for task, step in ((before, -1), (after, 1)):
            if served := task.served:
                self._tasks.update(dict.fromkeys(((item_id, task.result) for item_id in served.items), step))
                counted = holdouts.get(served.share, Arms()).counting(served.holdout, task.result, step)
                holdouts = holdouts | {served.share: counted}
        return holdouts

    def write(self, store: Store, time: int) -> None:
        store.db.executemany(
            "insert or ignore into served values (?, ?, ?)", [(i, time, key) for i, key in self._served]
        )
        rows = [(i, n, n * (result is True), n * (result is False), 0) for (i, result), n in self._tasks.items() if n]
        store.db.executemany(
            "insert into usage values (?1, ?2, ?3, ?4, ?5) on conflict do update "
            "set served = served + ?2, successes = successes + ?3, failures = failures + ?4, repeats = repeats + ?5",
            rows + [(item_id, 0, 0, 0, n) for item_id, n in self.repeats.items()],
        )


def usage(store: Store, item_id: str) -> Usage:
    row = store.db.execute("select served, successes, failures, repeats from usage where id = ?", [item_id]).fetchone()
    return Usage(served=row[0], successes=row[1], failures=row[2], repeats=row[3]) if row else Usage()


def repeats(store: Store, item_ids: Collection[str]) -> dict[str, int]:
    return dict(store.having("id, repeats", "usage", "id", item_ids))


def sides(*periods: Arms) -> tuple[Side, Side]:
    """The served, and the withheld."""
    served = sum(p.served for p in periods), sum(p.served_successes for p in periods)
    withheld = sum(p.withheld for p in periods), sum(p.withheld_successes for p in periods)
    return _side(*served), _side(*withheld)


def lift(holdouts: Holdouts, share: float) -> Lift:
    served, holdout = sides(*holdouts.values())
    outcomes, low, high = served.outcomes + holdout.outcomes, None, None
    if (found := arms.estimate(holdouts.values())) is None:
        said = f"Too few outcomes yet: it takes {LEAST_OUTCOMES} on each side, of tasks that asked with a taskId."
        aim, variance = _HOPED_LIFT, 0.25 / (share * (1 - share)) if 0 < share < 1 else 0
    else:
        radius = arms.radius(found.variance)
        low, high = max(found.lift - radius, -1), min(found.lift + radius, 1)
        said = (
            f"Self-learned items change the success rate by {_points(found.lift)} ({_points(low)} to {_points(high)})."
        )
        aim, variance = max(abs(found.lift), _SMALL_LIFT), found.variance * outcomes
    if found and arms.radius(found.variance) < aim:
        needed: int | None = 0
    elif 0 < share < 1:
        needed = max(_outcomes_to_show(aim, variance) - outcomes, 1)
        said += f" About {needed:,} more outcomes would tell {100 * aim:.0f} points from none."
    else:
        needed, said = None, f"{said} None are being gathered, because holdoutShare is {share:g}."
    return Lift(
        estimate=found and found.lift,
        low=low,
        high=high,
        outcomes_needed=needed,
        served=served,
        holdout=holdout,
        detail=said,
    )


def _side(outcomes: int, successes: int) -> Side:
    return Side(outcomes=outcomes, success_rate=successes / outcomes if outcomes else None)


def _points(share: float) -> str:
    return f"{100 * share:+.1f} points"
