"""Counts each agent's tasks by their fates, as commits change them."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from vitto.projections.state import Tally
from vitto.projections.store import Store
from vitto.schemas.items import LIVE, Item, TaskRecord

Move = tuple[int, str | None, str | None]
"""A task's number, and where it stood before and after."""


def standing(task: TaskRecord | None, item: Item | None) -> str | None:
    """The status of a task's live item, or the reason why it has none. None if no attempt at it has come."""
    if task is None or not task.arrived:
        return None
    if item is None:
        return task.reason or "candidate"  # its text is being fetched again
    if item.status in LIVE:
        return item.status
    return "erased" if item.reason == "erased" else task.reason or item.reason


def moves(
    store: Store,
    owners: Mapping[str, str],
    tasks: tuple[Mapping[str, TaskRecord], Mapping[str, TaskRecord]],
    items: tuple[Mapping[str, Item], Mapping[str, tuple[str, Item]]],
) -> dict[str, list[Move]]:
    """By agent. `tasks` and `items` are those that a commit changes, before and after, and `owners` has the tasks'."""
    (tasks_before, tasks_after), (items_before, items_after) = tasks, items
    found: dict[str, list[Move]] = {}
    # A new task that is refused has no item, which spares most traffic a look-up.
    unsure = [k for k, task in tasks_after.items() if (k in tasks_before or not task.reason) and k not in items_after]
    same_items = store.items(unsure)
    for key, task in tasks_after.items():
        old, new = (items_before.get(key), items_after[key][1]) if key in items_after else (same_items.get(key),) * 2
        move = task.number, standing(tasks_before.get(key), old), standing(task, new)
        found.setdefault(owners[key], []).append(move)
    for key, task in store.tasks([key for key in items_after if key not in tasks_after]).items():
        agent_id, new = items_after[key]
        found.setdefault(agent_id, []).append((task.number, standing(task, items_before.get(key)), standing(task, new)))
    return found


def after(tally: Tally, its_moves: Iterable[Move]) -> Tally:
    fates = None
    for number, was, now in its_moves:
        if was != now and number > tally.forgotten:
            fates = fates or Counter[str | None](tally.fates)
            fates[was] -= 1
            fates[now] += 1
    return replace(tally, fates={fate: count for fate, count in fates.items() if fate and count}) if fates else tally
