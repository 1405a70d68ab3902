"""Near twins that say different things. What a person taught always outlasts what Vitto learned by itself."""

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.curation.statements import cite
from vitto.schemas.commands import Contest, Reconcile
from vitto.schemas.facts import ItemAdded, ItemAmended
from vitto.schemas.items import FROM_PEOPLE, Item
from vitto.schemas.wire import MOST_TAGS

MOST_RIVALS = 16


def contest(draft: Draft, command: Contest) -> None:
    """A twin that no person stands behind gives way. Any other is kept, as the older side of a possible conflict."""
    items = draft.agent.corpus.items
    if command.item_id not in items:
        return
    for twin in filter(None, map(items.get, command.twins)):
        if twin.unvouched:
            draft.drop(twin, "superseded")
        elif twin.source in FROM_PEOPLE or twin.approved:
            _link(draft, command.item_id, twin.id, True)
    corpus = draft.agent.corpus
    item = corpus.items[command.item_id]
    if any(rival.serial > item.serial and rival.id in command.twins for rival in corpus.rivals(item)):
        draft.record_item(ItemAdded(replace(item, serial=draft.agent.profile.items_added)))


def reconcile(draft: Draft, command: Reconcile) -> None:
    """Retires at most one of the two, and rewrites neither."""
    newer, older = map(draft.agent.corpus.items.get, (command.item_id, command.older_id))
    if newer is None or older is None or newer is older:
        return
    if {newer.status, older.status} != {"active"} or (newer.scope, newer.kind) != (older.scope, older.kind):
        return
    if command.relation == "unrelated":
        _link(draft, newer.id, older.id, False)
        return
    loser, kept = sorted([newer, older], key=lambda item: (item.source in FROM_PEOPLE or item.approved, item.serial))
    draft.drop(loser, "merged" if command.relation == "same" else "superseded")
    if command.relation == "same":
        cite(draft, kept, loser.cites)
        if (tags := tuple(dict.fromkeys(kept.tags + loser.tags))[:MOST_TAGS]) != kept.tags:
            draft.record_item(ItemAmended(kept.id, tags=tags))


def dismiss(draft: Draft, item: Item) -> None:
    """A person has kept an item as it is, so it is in conflict with nothing."""
    for rival in draft.agent.corpus.rivals(item):
        _link(draft, item.id, rival.id, False)


def renew(draft: Draft, item_id: str, rivals: tuple[str, ...]) -> None:
    """Undoes `dismiss`."""
    for rival in rivals:
        if {item_id, rival} <= draft.agent.corpus.items.keys():
            _link(draft, item_id, rival, True)


def _link(draft: Draft, first: str, second: str, linked: bool) -> None:
    items = draft.agent.corpus.items
    for one, other in ((first, second), (second, first)):
        if (other in items[one].conflicts) != linked:
            kept = [rival for rival in items[one].conflicts if rival != other and rival in items]
            draft.record_item(ItemAmended(one, conflicts=tuple(kept + [other] * linked)[-MOST_RIVALS:]))
