"""What each task was served, which is how an outcome gets back to the items behind it."""

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.curation.echoes import is_echo
from vitto.schemas.commands import Served
from vitto.schemas.facts import ContextServed, ItemAmended, ItemMoved, TaskSettled
from vitto.schemas.items import Item, Serving

MOST_ITEMS = 500
_OVERTAKING = 60_000  # a later request is someone looking into the task


def record(draft: Draft, served: Served) -> None:
    """The record may be overtaken by its task."""
    key, task = served.key, draft.task(served.key)
    own = replace(served.serving, items=tuple(item_id for item_id in served.serving.items if item_id != key))
    if (serving := _merged(task.served, own) if task.served else own) == task.served:
        return
    draft.record_task(ContextServed(key, serving))
    corpus = draft.agent.corpus
    if item := corpus.items.get(key):
        draft.record_item(ItemAmended(key, context=serving.items))
        is_examined = item.unvouched and item.reason is None and (item.trial or item.status != "candidate")
        if is_examined and draft.now - item.created_at < _OVERTAKING and _may_be_an_echo(draft, item, own):
            draft.record_item(ItemMoved(key, "candidate"))  # to be examined again
    twin = corpus.with_text(task.origin.digest) if task.origin and task.reason == "duplicate" else None
    if twin is not None and twin.id in serving.items:
        draft.record_task(TaskSettled(key, "echo"))


def _may_be_an_echo(draft: Draft, item: Item, serving: Serving) -> bool:
    text, served = draft.text(item), map(draft.text, filter(None, map(draft.item, serving.items)))
    return any(text and its and its.output and is_echo(text.output, its.output) for its in served)


def _merged(first: Serving, later: Serving) -> Serving:
    """A task that asks again stays on the sides that it fell on."""
    withheld = later.withheld if first.withheld is None and first.round == later.round else first.withheld
    return replace(first, items=tuple(dict.fromkeys(first.items + later.items))[:MOST_ITEMS], withheld=withheld)
