"""Switches an agent to what a replay has staged, or back, in one commit. All that has happened meanwhile holds."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec.structs import replace

from vitto.curation import outcomes, papers, statements
from vitto.curation.agent import Profile
from vitto.curation.draft import Draft
from vitto.curation.gate import evidence, objection
from vitto.schemas.commands import File, Switch
from vitto.schemas.content import Vector
from vitto.schemas.erasure import agent_name
from vitto.schemas.facts import (
    AgentConfigured,
    AgentSwitched,
    ItemAdded,
    ItemJudged,
    ItemMoved,
    PoolWeighed,
    TaskSettled,
)
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, SELF_LEARNED, Item, Status
from vitto.schemas.keys import derived_id
from vitto.schemas.policy import PolicyChanges, merged
from vitto.schemas.records import encode
from vitto.schemas.replay import Change, Difference, Switched

Effect = Literal["added", "removed", "review"]


def effect(was: Status | None, status: Status | None) -> Effect | None:
    """How a change counts. A served item that gets another text counts as added."""
    if status in ADMITTED:
        return "added" if status == "active" else "review"
    return "removed" if was == "active" else None


def is_open_to_replay(item: Item) -> bool:
    """What a person, an erasure or the guard has settled stays so."""
    return not (item.source in FROM_PEOPLE or item.approved or item.banned or item.reason == "harmful")


def policy_to_restore(profile: Profile) -> PolicyChanges:
    """What a person has set since the replay stays."""
    mark = profile.switched
    return {
        key: value for key, value in mark.policy_before.items() if profile.policy.get(key) == mark.policy_after[key]
    }


def holds(draft: Draft, command: Switch) -> bool:
    """A switch that is sent twice counts once."""
    profile, is_ours = draft.agent.profile, draft.agent.profile.switched.replay_id == command.replay_id
    is_due = not is_ours if command.run else is_ours and not profile.switched.rolled_back
    return is_due and command.revision == profile.revision and not profile.deleted


def stage(draft: Draft, collection: str, label: str, change: Change) -> None:
    item, document = change.item, encode(change).decode()
    if draft.may_keep(item.id, change.trace):
        filing = File(draft.agent.id, derived_id(item.id, f"{collection}/{label}"), collection, document, None, label)
        papers.file(draft, replace(filing, names=(item.id, item.subject, agent_name(item.author))))


def switch(
    draft: Draft, command: Switch, changes: Iterable[Change], vector: Callable[[Item], Vector | None]
) -> list[Change] | None:
    """Returns the changes that would undo it, or None if it changed nothing. Upkeep then restores the caps."""
    agent, profile = draft.agent, draft.agent.profile
    asked = command.policy
    if (policy := merged(profile.policy, asked)) != profile.policy:
        draft.record(AgentConfigured(profile.notes, policy, profile.self_learning))

    undoing, effects, twins = list[Change](), Counter[Effect | None](), set(command.twins)
    for change in sorted(changes, key=lambda change: (change.item.status in ADMITTED, change.item.serial)):
        known, before = draft.item(change.item.id), agent.corpus.items.get(change.item.id)
        if change.item.id in twins or (known and not is_open_to_replay(known)) or draft.is_erased(change.trace):
            continue
        content = (draft.text(before), vector(before)) if before and before.status in ADMITTED else (None, None)
        if not (
            _enter(draft, change, before, command) if change.item.status in ADMITTED else _leave(draft, change, before)
        ):
            continue
        status = after.status if (after := agent.corpus.items.get(change.item.id)) else None
        effects[effect(before.status if before else None, status)] += 1
        undoing.append(Change(before or replace(change.item, status="retired", reason="rolled-back"), status, *content))

    changed, switched = bool(undoing) or policy != profile.policy, profile.switched
    if changed or not command.run:
        difference = Difference(effects["added"], effects["removed"], effects["review"])
        before_it = {key: profile.policy.get(key) for key in asked}
        switched = Switched(command.replay_id, difference, before_it, asked, agent.profile.items_added, not command.run)
    draft.record(AgentSwitched(switched, command.basis))
    draft.record(PoolWeighed(agent.profile.items_added, True))  # or the pool would undo it at once
    return undoing if changed else None


def _leave(draft: Draft, change: Change, live: Item | None) -> bool:
    item = change.item
    if live is None or live.status == item.status:
        return False
    if item.judgement and item.judgement != live.judgement:
        draft.record_item(ItemJudged(item.id, item.judgement))
    draft.record_item(ItemMoved(item.id, item.status, item.reason))
    return True


def _enter(draft: Draft, change: Change, live: Item | None, command: Switch) -> bool:
    agent, item, task = draft.agent, change.item, draft.task(change.item.origin or change.item.id)
    is_example, twin = item.source == SELF_LEARNED, agent.corpus.with_text(item.digest)
    if change.text is None or change.vector is None or agent.corpus.ban_on(item.digest):
        return False
    if (live is None and change.was in ADMITTED) or (
        live and (live.status, draft.text(live)) == (item.status, change.text)
    ):
        return False  # it has ended meanwhile, or is so already
    if is_example and objection(task.outcome, agent.policy) and (item.verified, item.score) != evidence(task.outcome):
        return False
    if (
        is_example
        and command.run
        and change.was != "active"
        and not (agent.learning and agent.watch.phase == "watching")
    ):
        return False
    if twin and twin.id != item.id:
        if twin.status != "candidate":
            return False
        draft.drop(twin, "duplicate")

    may_be_a_tenants = item.scope is None and agent.profile.scoped and not command.scoped and change.was != "active"
    content = {"text": draft.store(item.id, change.text), "vector": draft.store(f"{item.id}/vector", change.vector)}
    serial = live.serial if live else agent.profile.items_added if command.run else item.serial
    entered = replace(item, **content, serial=serial, status="review", trial=None, behind=None, questions=None)
    if live and live.questions and draft.text(live) == change.text:
        entered = replace(entered, questions=live.questions)
    draft.record_item(ItemAdded(entered))
    if item.status == "active" and not may_be_a_tenants:
        statements.activate(draft, entered)
    if not is_example:
        statements.follow_outcome(draft, item.origin or item.id)
        return True
    if task.reason or item.id in agent.corpus.wanted:
        draft.record_task(TaskSettled(item.id))
    if task.outcome and (item.verified, item.score) != evidence(task.outcome):
        outcomes.rejudge(draft, agent.corpus.items[item.id], task.outcome)
    return True
