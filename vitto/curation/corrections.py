"""A correction is the right output for a task, written by a person. With the task's prompt, it is an example."""

from msgspec.structs import replace

from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.curation.statements import activate
from vitto.schemas.commands import Corrected
from vitto.schemas.content import Text
from vitto.schemas.erasure import trace_of_task
from vitto.schemas.facts import ItemAdded, ItemAmended
from vitto.schemas.inbox import Task
from vitto.schemas.items import LIVE, Item
from vitto.schemas.keys import derived_id

MOST_AWAITING = 1000


def propose(draft: Draft, item_id: str, key: str, scope: str | None, output: str, time: int) -> None:
    """`item_id` stands for the task and the output. It takes the prompt from an item of the task's, if there is one."""
    corpus, task, series = draft.agent.corpus, draft.task(key), derived_id(key, "correction")
    if _is_erased(draft, key):
        return
    if (same := draft.item(item_id)) and (same.status in LIVE or same.banned or same.reason == "erased"):
        if same.status in LIVE and time > same.version:
            draft.record_item(ItemAdded(replace(same, version=time)))
        return
    if waiting := corpus.items.get(corpus.awaited.get(key, "")):
        if time < waiting.version:
            return
        draft.drop(waiting, "superseded")
    kindred = filter(None, (draft.item(key), corpus.items.get(corpus.in_series.get(series, ""))))
    about, known = next(((item, text) for item in kindred if (text := draft.text(item))), (None, Text("", "")))
    item = Item(
        id=item_id,
        serial=draft.agent.profile.items_added,
        created_at=draft.now,
        digest=item_id,
        text=draft.store(item_id, Text(known.prompt, output, known.steps)),
        source="correction",
        scope=scope,
        topic=about.topic if about else None,
        task_id=about.task_id if about else None,
        series=series,
        version=time,
        origin=key,
        subject=task.known_origin.subject if task.known_origin else None,
        awaits_task=task.known_origin is None,
    )
    draft.record_item(ItemAdded(item))
    corpus = draft.agent.corpus
    if len(corpus.awaited) > MOST_AWAITING:
        draft.drop(min(map(corpus.items.__getitem__, corpus.awaited.values()), key=lambda i: i.serial), "pool-full")


def ready(agent: Agent) -> list[Item]:
    """Those whose task has come, and that have somewhere to go."""
    waiting = map(agent.corpus.items.__getitem__, agent.corpus.corrections)
    return [item for item in waiting if has_room(agent, item)]


def meet(draft: Draft, task: Task, is_erased: bool) -> None:
    """A task has come after its correction."""
    item = draft.agent.corpus.items[draft.agent.corpus.awaited[task.key]]
    if is_erased:
        draft.drop(item, "erased")
    else:
        draft.record_item(ItemAmended(item.id, awaits_task=False, subject=task.subject))


def complete(draft: Draft, command: Corrected) -> None:
    """As with a lesson, no rate, cap or likeness refuses it. A task's latest by `time` is served."""
    agent, found = draft.agent, command.result
    item = agent.corpus.items.get(command.item_id)
    if item is None or item.id not in agent.corpus.corrections or not has_room(agent, item):
        return
    if _is_erased(draft, command.key):
        draft.drop(item, "erased")
    elif isinstance(found, str):
        draft.drop(item, found)
    elif ban := agent.corpus.ban_on(found.digest):
        draft.drop(item, ban)
    elif (twin := agent.corpus.with_text(found.digest)) and not twin.unvouched:
        draft.drop(item, "duplicate")
    else:
        own = agent.corpus.items.get(item.origin or "")
        for worse in {each.id: each for each in (twin, own) if each and each.unvouched}.values():
            draft.drop(worse, "superseded")
        completed = replace(
            item,
            status="review",
            digest=found.digest,
            text=draft.store(item.id, found.text),
            vector=draft.store(f"{item.id}/vector", found.vector),
            cluster=found.cluster,
            task_id=found.task_id,
            topic=found.topic,
        )
        draft.record_item(ItemAdded(completed))
        if not _may_be_a_tenants(agent, item):
            activate(draft, completed)


def _is_erased(draft: Draft, key: str) -> bool:
    task = draft.task(key)
    repeats = task.known_origin is not None and draft.agent.corpus.ban_on(task.known_origin.digest) == "erased"
    return repeats or task.reason == "erased" or draft.is_erased(trace_of_task(draft.agent.id, key, task))


def _may_be_a_tenants(agent: Agent, item: Item) -> bool:
    return item.scope is None and agent.profile.scoped


def has_room(agent: Agent, item: Item) -> bool:
    return not _may_be_a_tenants(agent, item) or agent.review_room > 0
