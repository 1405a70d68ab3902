"""Knowledge, patterns and memories that Vitto learns by itself. Each is a candidate until it is screened."""

from typing import Any

from vitto.curation.draft import Draft
from vitto.schemas.commands import Generalise, IndexQuestions, Screened
from vitto.schemas.content import Note, Text
from vitto.schemas.facts import DecisionSettled, ItemAdded, ItemAmended, ItemMoved
from vitto.schemas.inbox import Decision, Skill
from vitto.schemas.items import Item, Outcome, Refusal
from vitto.schemas.keys import derived_id

MOST_CITED = 500


def remember(draft: Draft, decision: Decision, content: str, tags: tuple[str, ...], promotable: bool) -> None:
    if draft.item(decision.identity) is None:
        about = {"decision_id": decision.decision_id, "scope": decision.scope, "subject": decision.subject}
        fields = {"kind": "memory", "source": "decision", "tags": tags, "promotable": promotable}
        _propose(draft, decision.identity, Text(content, ""), **about, **fields)
        _follow_outcome(draft, decision.identity)


def report(draft: Draft, key: str, outcome: Outcome) -> None:
    """A decision's outcome, which may come before the decision or days after it."""
    held = draft.task(key).outcome
    if held is None or outcome.time >= held.time:
        draft.record_task(DecisionSettled(key, outcome))
        _follow_outcome(draft, key)


def share(draft: Draft, skill: Skill, content: str, tags: tuple[str, ...]) -> None:
    if draft.item(skill.identity) is None:
        about = {"skill_id": skill.skill_id, "scope": skill.scope, "author": skill.author}
        fields = {"kind": "knowledge", "source": "skill", "tags": tags, "series": skill.series, "version": skill.time}
        _propose(draft, skill.identity, Text(content, ""), **about, **fields)


def forget(draft: Draft, identity: str, reason: Refusal) -> None:
    """Ends all that came of a decision or a skill."""
    for item in filter(None, map(draft.agent.corpus.items.get, (identity, derived_id(identity, "knowledge")))):
        if not item.approved:
            draft.drop(item, reason)


def generalise(draft: Draft, command: Generalise) -> None:
    if pattern := draft.agent.corpus.items.get(command.item_id):
        cite(draft, pattern, command.cites)
    elif command.text is not None and draft.item(command.item_id) is None:
        fields = {"kind": "pattern", "source": "pattern-extraction", "scope": command.scope, "tags": command.tags}
        _propose(draft, command.item_id, command.text, cites=command.cites[-MOST_CITED:], **fields)


def cite(draft: Draft, pattern: Item, task_ids: tuple[str, ...]) -> None:
    if (cites := tuple(dict.fromkeys(pattern.cites + task_ids))[-MOST_CITED:]) != pattern.cites:
        draft.record_item(ItemAmended(pattern.id, cites=cites))


def admit(draft: Draft, screened: Screened) -> None:
    for finding in screened.findings:
        if finding.item_id not in draft.agent.corpus.unscreened:
            continue
        item = draft.agent.corpus.items[finding.item_id]
        if finding.vector is None or finding.objection == "vetoed":
            draft.drop(item, finding.objection or "text-expired")
            continue
        vector = draft.store(f"{item.id}/vector", finding.vector)
        if finding.follow_ups:
            draft.record_item(ItemAmended(item.id, follow_ups=finding.follow_ups))
        if finding.objection:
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


def index_questions(draft: Draft, command: IndexQuestions) -> None:
    if command.item_id in draft.agent.corpus.items:
        note = draft.store(f"{command.item_id}/questions", Note(command.questions))
        draft.record_item(ItemAmended(command.item_id, questions=note))


def _follow_outcome(draft: Draft, key: str) -> None:
    """A confident decision is knowledge for as long as its latest outcome is a success."""
    memory, outcome, knowledge_id = draft.item(key), draft.task(key).outcome, derived_id(key, "knowledge")
    if memory is None or outcome is None or not memory.promotable:
        return
    if knowledge := draft.agent.corpus.items.get(knowledge_id):
        if not outcome.success:
            draft.drop(knowledge, "failed")
        return
    before = draft.item(knowledge_id)
    wanted = memory.reason in (None, "merged", "plugin-error") and (before is None or before.reason == "failed")
    if outcome.success and wanted and draft.agent.learning and (text := draft.text(memory)):
        about = {"decision_id": memory.decision_id, "scope": memory.scope, "subject": memory.subject}
        _propose(draft, knowledge_id, text, kind="knowledge", source="decision", tags=memory.tags, **about)


def _propose(draft: Draft, item_id: str, text: Text, **fields: Any) -> None:
    """Two statements may have one text, so each has its id for a digest."""
    serial = draft.agent.profile.items_added
    draft.record_item(ItemAdded(Item(item_id, serial, draft.now, item_id, draft.store(item_id, text), **fields)))
