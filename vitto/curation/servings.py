"""What each task was served, which is how an outcome gets back to the items behind it."""

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.schemas.commands import Served
from vitto.schemas.facts import ContextServed, ItemAmended, TaskSettled
from vitto.schemas.items import Serving

MOST_ITEMS = 500


def record(draft: Draft, served: Served) -> None:
    """The record may be overtaken by its task."""
    key, task = served.key, draft.task(served.key)
    own = replace(served.serving, items=tuple(item_id for item_id in served.serving.items if item_id != key))
    if (serving := _merged(task.served, own) if task.served else own) == task.served:
        return
    draft.record_task(ContextServed(key, serving))
    corpus = draft.agent.corpus
    if key in corpus.items:
        draft.record_item(ItemAmended(key, context=serving.items))
    twin = corpus.with_text(task.origin.digest) if task.origin and task.reason == "duplicate" else None
    if twin is not None and twin.id in serving.items:
        draft.record_task(TaskSettled(key, "echo"))


def _merged(first: Serving, later: Serving) -> Serving:
    """A task that asks again stays on the sides that it fell on."""
    withheld = later.withheld if first.withheld is None and first.round == later.round else first.withheld
    return replace(first, items=tuple(dict.fromkeys(first.items + later.items))[:MOST_ITEMS], withheld=withheld)
