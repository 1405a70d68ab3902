"""Each agent's tasks, outcomes and new items, by the hour and by the day."""

from collections import defaultdict
from datetime import UTC, datetime

from vitto.curation.windows import DAY, HOUR
from vitto.projections.store import Store
from vitto.schemas.insights import Activity, Period, Step
from vitto.schemas.items import FROM_PEOPLE, SELF_LEARNED, Item, Outcome

STEPS: dict[Step, int] = {"hour": HOUR, "day": DAY}
KEPT = 90
"""How many hours are kept, and how many days."""

_COUNTS = "tasks", "successes", "failures", "self_learned", "taught", "statements"
_TASKS, _SUCCESSES, _FAILURES, _SELF_LEARNED, _TAUGHT, _STATEMENTS = range(len(_COUNTS))
_ADD = (
    f"insert into activity values (?, ?, ?, ?{', ?' * len(_COUNTS)}) on conflict do update set "
    f"{', '.join(f'{name} = {name} + excluded.{name}' for name in _COUNTS)}"
)


class Changes:
    """Those of one commit. An outcome counts at its own time, so a later one can undo it. All else counts now."""

    def __init__(self, now: int) -> None:
        self._now, self._hour = now, now // HOUR
        self._hours = defaultdict[tuple[str, int], list[int]](lambda: [0] * len(_COUNTS))

    def count_tasks(self, agent_id: str, count: int) -> None:
        if count:
            self._hours[agent_id, self._hour][_TASKS] += count

    def count_outcome(self, agent_id: str, before: Outcome | None, after: Outcome | None) -> None:
        if before is not None and before.success is not None:
            self._hours[agent_id, before.time // HOUR][_SUCCESSES if before.success else _FAILURES] -= 1
        if after is not None and after.success is not None:
            self._hours[agent_id, after.time // HOUR][_SUCCESSES if after.success else _FAILURES] += 1

    def count_item(self, store: Store, agent_id: str, item: Item) -> None:
        """Takes one that is about to be served. A self-learned one counts only the first time."""
        if item.source != SELF_LEARNED:
            self._hours[agent_id, self._hour][_TAUGHT if item.source in FROM_PEOPLE else _STATEMENTS] += 1
        elif not store.db.execute("select 1 from learned where id = ?", [item.id]).fetchone():
            self._hours[agent_id, self._hour][_SELF_LEARNED] += 1

    def forget(self, agent_id: str) -> None:
        for key in [key for key in self._hours if key[0] == agent_id]:
            del self._hours[key]

    def write(self, store: Store, partition: int) -> None:
        """What is too old, or over a day ahead, is left out. So no producer can add rows at will."""
        rows = [
            (step, hour * HOUR // step, agent_id, partition, *counts)
            for (agent_id, hour), counts in self._hours.items()
            for step in STEPS.values()
            if self._now // step - KEPT < hour * HOUR // step and hour * HOUR <= self._now + DAY
        ]
        store.db.executemany(_ADD, rows)


def expire(store: Store, partition: int, now: int) -> None:
    query = "delete from activity where step = ? and start <= ? and partition = ?"
    store.db.executemany(query, [(step, now // step - KEPT, partition) for step in STEPS.values()])


def read(store: Store, agent_id: str | None, step: Step, count: int, now: int) -> Activity:
    """The latest periods, oldest first. The last is still running."""
    length = STEPS[step]
    starts = range(now // length - count + 1, now // length + 1)
    query = (
        f"select start, {', '.join(f'max(sum({name}), 0)' for name in _COUNTS)} from activity "
        "where step = ?1 and start >= ?2 and (?3 is null or agent = ?3) group by start"
    )
    found = {start: counts for start, *counts in store.db.execute(query, [length, starts[0], agent_id])}
    periods = [
        Period(
            start=datetime.fromtimestamp(start * length / 1000, UTC),
            **dict(zip(_COUNTS, found.get(start, ()), strict=False)),
        )
        for start in starts
    ]
    return Activity(step=step, periods=periods)
