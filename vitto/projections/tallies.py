"""Counts each agent's tasks by their fates, as commits change them."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from vitto.projections.state import Tally
from vitto.projections.store import Store
from vitto.schemas.items import LIVE, Item, TaskRecord

Tasks = tuple[Mapping[str, TaskRecord], Mapping[str, TaskRecord]]
Items = tuple[Mapping[str, Item], Mapping[str, tuple[str, Item]]]
"""Those that a commit changes: before, and after."""


def with_fates(
    store: Store, tallies: Mapping[str, Tally], owners: Mapping[str, str], tasks: Tasks, items: Items
) -> dict[str, Tally]:
    """The agents' tallies, with one commit's changes of fate. `owners` has the agent of each of its tasks."""
    (tasks_before, tasks_after), (_, items_after) = tasks, items
    fates, others = {agent_id: dict(tally.fates) for agent_id, tally in tallies.items()}, []
    for key, task in tasks_after.items():
        # Most traffic is new and refused, and so has no item to look up.
        if not task.reason or key in tasks_before or key in items_after:
            others.append(key)
        elif task.number > tallies[agent_id := owners[key]].forgotten:
            its = fates[agent_id]
            its[task.reason] = its.get(task.reason, 0) + 1
    for agent_id, number, was, now in _moves(store, others, owners, tasks, items):
        if was != now and number > tallies[agent_id].forgotten:
            _add(fates[agent_id], was, -1)
            _add(fates[agent_id], now, 1)
    return {agent_id: replace(tally, fates=fates[agent_id]) for agent_id, tally in tallies.items()}


def _moves(
    store: Store, keys: list[str], owners: Mapping[str, str], tasks: Tasks, items: Items
) -> Iterator[tuple[str, int, str | None, str | None]]:
    """For the tasks of `keys`, and those of which only the item changed: the agent, the number, and the two fates."""
    (tasks_before, tasks_after), (items_before, items_after) = tasks, items
    same_items = store.items([key for key in keys if key not in items_after])
    for key in keys:
        old, new = (items_before.get(key), items_after[key][1]) if key in items_after else (same_items.get(key),) * 2
        task = tasks_after[key]
        yield owners[key], task.number, _fate(tasks_before.get(key), old), _fate(task, new)
    for key, task in store.tasks([key for key in items_after if key not in tasks_after]).items():
        agent_id, new = items_after[key]
        yield agent_id, task.number, _fate(task, items_before.get(key)), _fate(task, new)


def _fate(task: TaskRecord | None, item: Item | None) -> str | None:
    """The status of a task's live item, or the reason why it has none. None if no attempt at it has come."""
    if task is None or not task.arrived:
        return None
    if item is None:
        return task.reason or "candidate"  # its text is being fetched again
    if item.status in LIVE:
        return item.status
    return "erased" if item.reason == "erased" else task.reason or item.reason


def _add(fates: dict[str, int], fate: str | None, step: int) -> None:
    if fate and (count := fates.pop(fate, 0) + step):
        fates[fate] = count
