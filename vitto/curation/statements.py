"""Knowledge, patterns and memories that Vitto learns by itself. Each is a candidate until it is screened."""

from typing import Any

from msgspec.structs import replace

from vitto.curation.draft import Draft
from vitto.schemas.commands import Generalise, IndexQuestions, Screened
from vitto.schemas.content import Note, Text
from vitto.schemas.facts import DecisionSettled, ItemAdded, ItemAmended, ItemMoved
from vitto.schemas.inbox import Decision, Skill
from vitto.schemas.items import LIVE, Item, Outcome, Refusal
from vitto.schemas.keys import derived_id
from vitto.schemas.records import encode

MOST_CITED, _CITED_BYTES = 500, 200_000  # with its tags, a pattern must fit in a record


def remember(
    draft: Draft, decision: Decision, content: str, tags: tuple[str, ...], promotable: bool, again: bool
) -> None:
    """`again`: this proposal replaces the one that held while its plugin was failing."""
    if _is_open(draft, decision.identity, again):
        about = {"decision_id": decision.decision_id, "scope": decision.scope, "subject": decision.subject}
        fields = {"kind": "memory", "source": "decision", "tags": tags, "promotable": promotable}
        _propose(draft, decision.identity, Text(content, ""), **about, **fields)
        if again and (knowledge := draft.agent.corpus.items.get(derived_id(decision.identity, "knowledge"))):
            draft.drop(knowledge, "superseded")
        follow_outcome(draft, decision.identity, again)


def report(draft: Draft, key: str, outcome: Outcome) -> None:
    """A decision's outcome, which may come before the decision or days after it."""
    held = draft.task(key).outcome
    if held is None or outcome.time >= held.time:
        draft.record_task(DecisionSettled(key, outcome))
        is_news = held is None or held.success != outcome.success
        if is_news and (memory := draft.item(key)) and memory.reason == "merged":
            serial = draft.agent.profile.items_added
            draft.record_item(ItemAdded(replace(memory, status="active", reason=None, serial=serial)))
        follow_outcome(draft, key)


def share(draft: Draft, skill: Skill, content: str, tags: tuple[str, ...], again: bool) -> None:
    if _is_open(draft, skill.identity, again):
        about = {"skill_id": skill.skill_id, "scope": skill.scope, "author": skill.author}
        fields = {"kind": "knowledge", "source": "skill", "tags": tags, "series": skill.series, "version": skill.time}
        _propose(draft, skill.identity, Text(content, ""), **about, **fields)


def forget(draft: Draft, identity: str, reason: Refusal) -> None:
    """Ends all that came of a decision or a skill. Only a person ends what a person approved."""
    for item in filter(None, map(draft.agent.corpus.items.get, (identity, derived_id(identity, "knowledge")))):
        if not item.approved:
            draft.drop(item, reason)


def kin(item: Item) -> tuple[str, ...]:
    """The ids of the items that stand and fall with one: a decision's memory and its knowledge."""
    memory = item.origin or item.id
    return (memory, derived_id(memory, "knowledge")) if item.source == "decision" else (item.id,)


def generalise(draft: Draft, command: Generalise) -> None:
    if pattern := draft.agent.corpus.items.get(command.item_id):
        cite(draft, pattern, command.cites)
    elif command.text is not None and draft.item(command.item_id) is None:
        if any(source is None or source.reason == "erased" for source in map(draft.item, command.drawn_from)):
            return
        fields = {"kind": "pattern", "source": "pattern-extraction", "scope": command.scope, "tags": command.tags}
        _propose(
            draft, command.item_id, command.text, cites=_latest(command.cites), context=command.drawn_from, **fields
        )
        if command.is_twin:
            draft.record_item(ItemMoved(command.item_id, "retired", "merged"))


def cite(draft: Draft, pattern: Item, task_ids: tuple[str, ...]) -> None:
    if (cites := _latest(pattern.cites + task_ids)) != pattern.cites:
        draft.record_item(ItemAmended(pattern.id, cites=cites))


def admit(draft: Draft, screened: Screened) -> None:
    for finding in screened.findings:
        if finding.item_id not in draft.agent.corpus.unscreened:
            continue
        item = draft.agent.corpus.items[finding.item_id]
        if finding.vector is None or finding.objection not in (None, "plugin-error"):
            draft.drop(item, finding.objection or "text-expired")
            continue
        vector = draft.store(f"{item.id}/vector", finding.vector)
        if finding.follow_ups:
            draft.record_item(ItemAmended(item.id, follow_ups=finding.follow_ups))
        if finding.objection or _may_be_a_tenants(draft, item):
            draft.record_item(ItemMoved(item.id, "review", finding.objection, vector))
        else:
            activate(draft, item, vector)


def activate(draft: Draft, item: Item, vector: str | None = None) -> None:
    """Serves an item in place of an older version, unless a newer one is served."""
    corpus = draft.agent.corpus
    served = corpus.items.get(corpus.in_series.get(item.series or "", ""))
    if served is not None and (served.version, served.serial) > (item.version, item.serial):
        draft.record_item(ItemMoved(item.id, "retired", "superseded"))
        return
    if served is not None:
        draft.drop(served, "superseded")
    draft.record_item(ItemMoved(item.id, "active", None, vector))


def reinstate(draft: Draft, item: Item) -> None:
    """Serves an item that has ended, unless a newer version is served."""
    if draft.agent.corpus.with_text(item.digest) is None:
        draft.record_item(ItemAdded(replace(item, status="review")))
        activate(draft, item)


def index_questions(draft: Draft, command: IndexQuestions) -> None:
    if command.item_id in draft.agent.corpus.items:
        note = draft.store(f"{command.item_id}/questions", Note(command.questions))
        draft.record_item(ItemAmended(command.item_id, questions=note))


def _may_be_a_tenants(draft: Draft, item: Item) -> bool:
    """Like an unscoped task, an unscoped decision of an agent that has tenants would be served to them all."""
    memory = draft.item(item.origin or item.id)
    is_unscoped = item.source == "decision" and item.scope is None
    return is_unscoped and draft.agent.profile.scoped and not (memory and memory.approved)


def _is_open(draft: Draft, item_id: str, again: bool) -> bool:
    item = draft.item(item_id)
    return item is None or (again and item.status in LIVE and not item.approved)


def _latest(task_ids: tuple[str, ...]) -> tuple[str, ...]:
    kept = tuple(dict.fromkeys(task_ids))[-MOST_CITED:]
    return kept if len(encode(kept)) <= _CITED_BYTES else _latest(kept[len(kept) // 2 :])


def follow_outcome(draft: Draft, key: str, again: bool = False) -> None:
    """A confident decision is knowledge for as long as its latest outcome is a success."""
    memory, outcome, knowledge_id = draft.item(key), draft.task(key).outcome, derived_id(key, "knowledge")
    if memory is None or outcome is None or not memory.promotable:
        return
    if knowledge := draft.agent.corpus.items.get(knowledge_id):
        if not outcome.success:
            draft.drop(knowledge, "failed")
        return
    before = draft.item(knowledge_id)
    may_return = before is None or before.reason == "failed" or (again and before.reason == "superseded")
    wanted = may_return and memory.reason in (None, "merged", "plugin-error")
    if outcome.success and wanted and draft.agent.learning and (text := draft.text(memory)):
        about = {"decision_id": memory.decision_id, "scope": memory.scope, "subject": memory.subject}
        _propose(draft, knowledge_id, text, kind="knowledge", source="decision", tags=memory.tags, origin=key, **about)


def _propose(draft: Draft, item_id: str, text: Text, **fields: Any) -> None:
    """Two statements may have one text, so each has its id for a digest."""
    serial = draft.agent.profile.items_added
    draft.record_item(ItemAdded(Item(item_id, serial, draft.now, item_id, draft.store(item_id, text), **fields)))
