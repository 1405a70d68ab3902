"""What became of a task, and why, in words for people."""

from vitto.curation import caps
from vitto.curation.agent import Agent
from vitto.curation.corpus import Lane, Stage
from vitto.curation.gate import Verdict
from vitto.projections import erasures
from vitto.projections.items import reason_for, verdict_view
from vitto.projections.spending import budget_spent, outages
from vitto.projections.store import Store
from vitto.schemas.erasure import trace_of_task
from vitto.schemas.items import CLUSTER, LIVE, SELF_LEARNED, Item, Judgement, Reason, Wait
from vitto.schemas.replies import Fate

_REFUSALS: dict[Reason, str] = {
    "failed": "Its outcome is a failure.",
    "not-completed": "No attempt at it has the status completed.",
    "zero-duration": "Its cost.durationMs is 0, so no work was done.",
    "training-eval": "It is an evaluation, and those are never learned from.",
    "disabled": "Self-learning was switched off when it came.",
    "empty": "Its prompt or its output is blank, or only a placeholder.",
    "too-long": "It would not fit in a context of {contextTokens:,} tokens, and an output is never cut.",
    "duplicate": "The agent has an item for much the same prompt.",
    "echo": "It is an echo: it repeats an example that it was served, for much the same prompt.",
    "low-score": "Its score is below {reviewScore:g}.",
    "pool-full": "The pool of {poolSize:,} waiting candidates was full.",
    "text-expired": "Its text was needed again, and Kafka no longer has it.",
    "plugin-error": "A plugin failed on it. `vitto dead-letters` or the log has the cause.",
    "vetoed": "A plugin's admission hook refused it. The log has its reason.",
    "withdrawn": "A person rejected it, or a task that it repeats.",
    "superseded": "A newer item, or one that a person taught, has taken its place.",
    "merged": "Another item says the same.",
    "harmful": "The regression guard found it, or a task that it repeats, among examples that do harm.",
    "review-full": "The review queue of {reviewQueueSize:,} was full, and it had waited there longest.",
    "cap": "It is among the day's best of those that a cap holds back, and waits for a person.",
    "topic-cap": "It is among the day's best of those that the cap on one topic holds back, and waits for a person.",
    "erased": "It has been erased, or it repeats a task that has.",
    "rolled-back": "The replay that added it was rolled back.",
    "paused": "It is among the day's best of those that the guard's test holds back, and waits for a person.",
    "judge-failed": "The judge gave no usable score in several tries, so it waits for a person. The log has the cause.",
}


def why(agent: Agent, reason: Reason) -> str:
    return _REFUSALS[reason].format(**agent.policy.model_dump())


def fate(agent: Agent, key: str, store: Store) -> Fate | None:
    """None if no attempt at the task has come."""
    task = store.tasks([key]).get(key)
    if task is None or not task.arrived:
        return None
    item = store.items([key]).get(key)
    (erasure,) = erasures.covering(store, [trace_of_task(agent.id, key, task)])
    if erasure and erasure.kind == "agent":
        return None
    if erasure or (item and item.reason == "erased"):
        return Fate(
            status=item.status if item else "skipped", reason="erased", detail=why(agent, "erased"), item_id=None
        )
    if key in agent.corpus.wanted:
        detail = "A better outcome came, and its text is being fetched again."
        return Fate(status="candidate", reason=None, detail=detail, item_id=None)
    if item is not None and item.status in LIVE:
        detail = _live(agent, item) + _judge_said(item.judgement, store)
        return Fate(status=item.status, reason=reason_for(agent, item), detail=detail, item_id=key)
    reason = task.reason or (item and item.reason) or "text-expired"
    judgements = store.judgements(agent.id, task.origin.digest) if reason == "low-score" and task.origin else []
    return Fate(
        status=item.status if item else "rejected" if reason == "low-score" else "skipped",
        reason=reason,
        detail=why(agent, reason) + _judge_said(next(iter(judgements), None), store),
        item_id=item and item.id,
    )


def item_fate(agent: Agent, item: Item) -> Fate:
    """Of an item that no task of its own stands behind."""
    plain = {"active": "It is served.", "review": "It waits for a person.", "candidate": "It is on its way."}
    detail = why(agent, item.reason) if item.reason else plain[item.status]
    return Fate(status=item.status, reason=item.reason, detail=detail, item_id=item.id)


def explain_wait(agent: Agent, lane: Lane, wait: Wait) -> str:
    """What a lane's candidates wait for, and what would let them through."""
    policy, corpus = agent.policy, agent.corpus
    match wait:
        case "paused":
            return guarded(agent) if agent.learning else switched_off(agent)
        case "review-full":
            return f"The review queue holds {policy.review_queue_size:,} (reviewQueueSize). Each decision makes room."
        case "budget":
            return budget_spent(agent.budget, agent.defaults, agent.now)
        case "no-verdict" if lane.stage is Stage.DEFERRED:
            return "A task with much the same prompt is with the judge, whose verdict decides if this is a duplicate."
        case "no-verdict" if corpus.judged:
            return " ".join(["It waits for the judge.", *outages(agent.budget, agent.defaults.judges)])
        case "no-verdict":
            return "No score or verified success was reported, and no model is set to judge. Report an outcome."
        case "rate" if agent.windows.places_today >= policy.per_day:
            return f"Today's {policy.per_day:,} places (perDay) are taken. More open at midnight UTC."
        case "rate":
            return f"This hour's {policy.per_hour:,} places (perHour) are taken. More open on the hour."
        case "cap":
            what, key, share = "Self-learned examples", "maxSelfLearnedShare", policy.max_self_learned_share
            part, elsewhere = corpus.self_learned[lane.scope], ""
        case "topic-cap":
            topic = "one cluster of prompts" if (lane.topic or "").startswith(CLUSTER) else repr(lane.topic)
            what, key, share = f"Examples on {topic}", "maxTopicShare", policy.max_topic_share
            part, elsewhere = corpus.on_topic[lane.scope, lane.topic or ""], " on other topics"
    more = caps.needed(part, corpus.active[lane.scope], share)
    remedy = f"Teach {more:,} more{elsewhere}, or raise {key}." if more else f"Raise {key}."
    remedy += " No cap holds back what a person approves."
    return f"{what} are at their cap of {share:.0%}: {part:,} of {corpus.active[lane.scope]:,}. {remedy}"


def switched_off(agent: Agent) -> str:
    if not agent.defaults.self_learning:
        return "Self-learning is off for all agents, because TRAINING_SELF_LEARNING_ENABLED is false."
    return "Self-learning is off for this agent, because its selfLearningEnabled is false."


def guarded(agent: Agent) -> str:
    """Why the regression guard has paused an agent's learning."""
    watch = agent.watch
    better, worse = watch.rates or (0, 0)
    if watch.phase == "halted":
        return (
            f"Learning is paused, because {len(watch.suspects):,} self-learned examples did harm: {worse:.0%} of tasks "
            f"succeeded with them, and {better:.0%} without. They are in review, and no longer served. "
            "To go on, run `vitto resume`, or set selfLearningEnabled alone to true."
        )
    blind = (
        ""
        if watch.measured
        else " The test goes by tasks that ask for context with their taskId, and none has ended yet."
    )
    return (
        f"Learning is paused, because the success rate fell from {better:.0%} to {worse:.0%} with new self-learned "
        f"examples. Half of the requests go without those {len(agent.suspects):,}, and learning resumes by itself "
        f"unless they prove harmful.{blind}"
    )


def _judge_said(judgement: Judgement | None, store: Store) -> str:
    if judgement is None:
        return ""
    reason = verdict_view(judgement, store).reason
    return f" {judgement.model} gave it {judgement.score:.3g}" + (f": {reason}" if reason else ".")


def _live(agent: Agent, item: Item) -> str:
    lane = agent.corpus.lane(item)
    if item.status == "candidate":
        wait = agent.wait(lane)
        return explain_wait(agent, lane, wait) if wait else "It is on its way to the gate."
    if item.source != SELF_LEARNED:
        return "A person taught the same example, which is served."
    if item.approved:
        return "A person approved it, and it is served."
    if item.reason:
        return _REFUSALS[item.reason]
    grounds = "a verified success" if item.grade is None else f"a score of {item.grade:.3g}"
    if agent.is_suspect(item.id):
        return (
            f"It was learned on {grounds}. The regression guard is testing it, and serves it to half of the requests."
        )
    if item.status == "active":
        return f"It was learned on {grounds}, and is served."
    if item.scope is None and agent.profile.scoped:
        return "It has no scope, so every tenant would be served it. It waits for a person."
    if lane.verdict is Verdict.ACCEPT:
        return "It went to review under a stricter policy, and waits for a person."
    return f"With {grounds}, below {agent.policy.accept_score:g}, it waits for a person."
