"""What becomes of a task when it arrives."""

from vitto.curation import corrections, pool
from vitto.curation.corpus import merit
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict, evidence, objection
from vitto.curation.tokens import fits
from vitto.schemas.events import COMPLETED, EVALUATION_PREFIX, TASK_COMPLETED
from vitto.schemas.facts import EventReceived, ItemAdded, PoolTurned, ScopeSeen, TaskReceived, TaskSettled
from vitto.schemas.inbox import Task
from vitto.schemas.items import Attempt, Item, Origin, Outcome, Refusal, grade


def receive(draft: Draft, task: Task, skipped: Refusal | None) -> None:
    """Records a new attempt at a task. `skipped` is None if a plugin proposed to learn from it."""
    if task.scope is not None and skipped != "erased" and not draft.agent.profile.scoped:
        draft.record(ScopeSeen())
    if task.key in draft.agent.corpus.awaited:
        corrections.meet(draft, task, is_erased=skipped == "erased")
    origin = Origin(task.partition, task.offset, task.digest, task.subject, task.time if task.subject else None)
    if task.status == COMPLETED:
        draft.record_task(TaskReceived(task.key, origin, task.outcome, skipped or _nominate(draft, task)))
        return
    success = None if task.outcome is None else task.outcome.success
    draft.record(EventReceived(task.identity, TASK_COMPLETED, task.partition, task.offset, success))
    if draft.task(task.key).origin is None:
        draft.record_task(TaskSettled(task.key, "not-completed", Attempt(origin, success)))


def receive_again(draft: Draft, task: Task, skipped: Refusal | None) -> None:
    """Settles a task that was fetched again because of a late outcome."""
    draft.record_task(TaskSettled(task.key, skipped or _nominate(draft, task)))


def overrule(draft: Draft, task: Task, skipped: Refusal | None) -> None:
    """Applies a proposal that would have held, had its plugin not failed when the task came."""
    item = draft.agent.corpus.items.get(task.key)
    if task.status != COMPLETED:
        return
    if item is None and draft.task(task.key).reason:
        receive_again(draft, task, skipped)
    elif item is not None and item.unvouched and skipped:
        draft.drop(item, skipped)


def outranks(draft: Draft, outcome: Outcome | None, twin: Item) -> bool:
    """Whether a task should stand in for a waiting candidate that has the very same text."""
    policy = draft.agent.policy
    better = merit(*evidence(outcome), policy) > merit(twin.verified, twin.score, policy)
    return better and twin.status == "candidate" and twin.trial is None


def _nominate(draft: Draft, task: Task) -> Refusal | None:
    """Makes a task a candidate, or says why not. These checks hold whatever a plugin proposes."""
    agent, policy = draft.agent, draft.agent.policy
    if task.task_id.startswith(EVALUATION_PREFIX):
        return "training-eval"
    if not agent.learning:
        return "disabled"
    if reason := objection(task.outcome, policy):
        return reason
    if not fits(task.text, policy.context_tokens):
        return "too-long"
    if task.key in agent.corpus.items:
        return None  # a person has adopted its item
    if ban := agent.corpus.ban_on(task.digest):
        return ban
    verified, score = evidence(task.outcome)
    judgement, twin = draft.judgement(task.digest), agent.corpus.with_text(task.digest)
    standing = task.scope, task.topic, verified, grade(score, judgement)
    if twin is None and standing in draft.turned_away:
        return "pool-full"
    lane, served = agent.corpus.lane_for(*standing), draft.task(task.key).served
    if lane.verdict is Verdict.DISCARD:
        return "low-score"
    if twin:
        if served is not None and twin.id in served.items:
            return "echo"
        if not outranks(draft, task.outcome, twin):
            return "duplicate"
        draft.drop(twin, "duplicate")
    else:
        entry = pool.entry(agent, lane, merit(verified, grade(score, judgement), policy), draft.now)
        if entry is pool.Entry.REFUSED:
            draft.turned_away.add(standing)
            return "pool-full"
        if entry is pool.Entry.DISPLACING:
            evict(draft)
            draft.record(PoolTurned())
    item = Item(
        id=task.key,
        serial=agent.profile.items_added,
        created_at=draft.now,
        digest=task.digest,
        text=draft.store(task.key, task.text),
        scope=task.scope,
        topic=task.topic,
        task_id=task.task_id,
        subject=task.subject,
        verified=verified,
        score=score,
        judgement=judgement,
        context=served.items if served else (),
    )
    draft.record_item(ItemAdded(item))
    return None


def evict(draft: Draft) -> None:
    corpus = draft.agent.corpus
    _, (_, _, item_id) = corpus.weakest()
    draft.drop(corpus.items[item_id], "pool-full")
