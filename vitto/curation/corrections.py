"""A correction is the right output for a task, written by a person. With the task's prompt, it is an example."""

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.schemas.commands import Corrected
from vitto.schemas.content import Text
from vitto.schemas.facts import ItemAdded, ItemAmended
from vitto.schemas.items import Item
from vitto.schemas.keys import derived_id

MOST_AWAITING = 1000


def propose(draft: Draft, key: str, scope: str | None, output: str, time: int) -> None:
    """The latest by `time` holds. It takes the prompt from the task's own item, while there is one."""
    item_id, task = derived_id(key, "correction"), draft.task(key)
    before, own = draft.item(item_id), draft.item(key)
    if before is not None and time < before.version:
        return
    known = next(filter(None, (draft.text(item) for item in (own, before) if item)), Text("", ""))
    about = own or before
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
        version=time,
        origin=key,
        awaits_task=task.origin is None and task.attempt is None,
    )
    draft.record_item(ItemAdded(item))
    corpus = draft.agent.corpus
    if len(corpus.awaited) > MOST_AWAITING:
        draft.drop(min(map(corpus.items.__getitem__, corpus.awaited.values()), key=lambda i: i.serial), "pool-full")


def meet(draft: Draft, key: str) -> None:
    """A task has come after its correction."""
    draft.record_item(ItemAmended(draft.agent.corpus.awaited[key], awaits_task=False))


def complete(draft: Draft, command: Corrected) -> None:
    """As with a lesson, no rate, cap or likeness refuses it. With no scope, it may hold a tenant's data."""
    agent, found = draft.agent, command.result
    item = agent.corpus.items.get(command.item_id)
    if item is None or item.id not in agent.corpus.corrections or item.serial != command.serial:
        return
    if isinstance(found, str):
        draft.drop(item, found)
    elif found.digest in agent.corpus.banned:
        draft.drop(item, "withdrawn")
    elif (twin := agent.corpus.with_text(found.digest)) and not twin.unvouched:
        draft.drop(item, "duplicate")
    else:
        own = agent.corpus.items.get(item.origin or "")
        for worse in {each.id: each for each in (twin, own) if each and each.unvouched}.values():
            draft.drop(worse, "superseded")
        completed = replace(
            item,
            status="review" if item.scope is None and agent.profile.scoped else "active",
            digest=found.digest,
            text=draft.store(item.id, found.text),
            vector=draft.store(f"{item.id}/vector", found.vector),
            cluster=found.cluster,
            task_id=found.task_id,
            topic=found.topic,
            subject=found.subject,
        )
        draft.record_item(ItemAdded(completed))
