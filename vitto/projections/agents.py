"""Queries on agents, and totals over all of them."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from vitto.curation import work
from vitto.curation.agent import Agent
from vitto.curation.windows import DAY
from vitto.projections import effects
from vitto.projections.fates import explain_wait, guarded, switched_off
from vitto.projections.hindrances import HELD_BY, hindrances
from vitto.projections.pages import slice_of
from vitto.projections.state import State
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.insights import Hindrance
from vitto.schemas.replies import (
    AgentView,
    Blocker,
    CorpusCounts,
    EventCounts,
    Guard,
    Learning,
    Page,
    RateCounts,
    SelfLearningStats,
)
from vitto.schemas.requests import PageQuery

_COUNTED_JOBS = 10_000  # for one agent


def agent_view(state: State, agent: Agent, scope: str | None = None) -> AgentView:
    """With a scope, `corpus` and `blocked_by` are that scope's alone."""
    tally = state.tallies[agent.id]
    outcomes = tally.successes + tally.failures
    notes = {name: state.store.note(key) for name, key in agent.profile.notes.items()}
    trained_at = agent.profile.trained_at
    return AgentView.model_validate(
        {name: note for name, note in notes.items() if note is not None}
        | {
            "agent_id": agent.id,
            "status": "trained" if trained_at else "learning" if agent.learning else "disabled",
            "trained_at": trained_at and datetime.fromtimestamp(trained_at / 1000, UTC),
            "self_learning_enabled": agent.profile.self_learning,
            "policy": agent.policy,
            "corpus": corpus_counts([agent], scope),
            "rate": RateCounts(hour=agent.windows.places_this_hour, day=agent.windows.places_today),
            "tasks": tally.tasks,
            "success_rate": tally.successes / outcomes if outcomes else None,
            "lift": effects.lift(tally.holdouts, agent.policy.holdout_share),
            "guard": _guard(agent),
            "blocked_by": _blockers(agent, scope),
        }
    )


def list_agents(state: State, query: PageQuery, now: int) -> Page[AgentView]:
    """In order of id. With a scope, those that have an item in it."""
    scope = query.scope or None
    agents = in_scope([state.agent(agent_id, now) for agent_id in state.agent_ids()], scope)
    page, cursor = slice_of(agents, query, lambda agent: agent.id, str)
    views = [agent_view(state, agent, scope) for agent in page]
    return Page[AgentView](items=views, total=len(agents), next_cursor=cursor)


def in_scope(agents: list[Agent], scope: str | None) -> list[Agent]:
    return [agent for agent in agents if not scope or any(dict(corpus_counts([agent], scope)).values())]


def corpus_counts(agents: list[Agent], scope: str | None = None) -> CorpusCounts:
    def total(counters: Iterable[Counter[str | None]]) -> int:
        return sum(counter[scope] if scope else counter.total() for counter in counters)

    statements = Counter[str]()
    for agent in agents:
        for (kind, its_scope), count in agent.corpus.statements.items():
            statements[kind] += count if scope in (None, its_scope) else 0
    return CorpusCounts(
        active=total(agent.corpus.active for agent in agents) + statements.total(),
        knowledge=statements["knowledge"],
        patterns=statements["pattern"],
        memories=statements["memory"],
        self_learned=total(agent.corpus.self_learned for agent in agents),
        review=total(agent.corpus.review for agent in agents),
        candidates=total(agent.corpus.waiting for agent in agents),
    )


def event_counts(state: State) -> EventCounts:
    return EventCounts(
        received=sum(tally.events for tally in state.tallies.values()),
        repeated=sum(head.repeated for head in state.heads.values()),
        invalid=sum(tally.invalid for tally in state.tallies.values()),
    )


def pending_jobs(state: State, agents: list[Agent]) -> int:
    """For an agent that has a trial, a test or a postponed chore, work can fall due at any moment."""
    timed, others = list[Agent](), list[Agent]()
    for agent in agents:
        has_put_off = any(until > agent.now for until in agent.profile.chores_wait_until.values())
        (timed if agent.corpus.on_trial or agent.watch.phase == "testing" or has_put_off else others).append(agent)
    return sum(_pending(state, agent) for agent in timed) + sum(state.derived(others, _pending))


def _pending(_: State, agent: Agent) -> int:
    return work.pending(agent, _COUNTED_JOBS)


def learning(state: State, held_back_by: list[Hindrance]) -> Learning:
    judge, notices = ", ".join(state.defaults.judges) or None, [hindrance.detail for hindrance in held_back_by]
    return Learning(enabled=state.defaults.self_learning, judge=judge, notices=notices)


def self_learning_stats(state: State, agents: list[Agent], now: int) -> SelfLearningStats:
    query = "select agent, ever, on_that_day * (last_day >= ?) from learners order by 2 desc, 1"
    learners = state.store.db.execute(query, [now // DAY]).fetchall()
    return SelfLearningStats(
        total_learned=sum(ever for _, ever, _ in learners),
        today_count=sum(today for _, _, today in learners),
        review_queue_size=corpus_counts([*agents, state.agent(NO_AGENT, now)]).review
        + sum(len(a.suspects) for a in agents),
        rejected_today=sum(agent.windows.rejected_today for agent in agents),
        top_agent_learner=learners[0][0] if learners else None,
        learning=learning(state, hindrances(state, agents, now)),
    )


def _guard(agent: Agent) -> Guard:
    watch = agent.watch
    served, withheld = effects.sides(*[watch.arms] * (watch.phase == "testing"))
    since = None if watch.phase == "watching" else datetime.fromtimestamp(watch.began[1] / 1000, UTC)
    return Guard(status=watch.phase, since=since, suspects=len(agent.suspects), served=served, withheld=withheld)


def _blockers(agent: Agent, scope: str | None) -> list[Blocker]:
    if not agent.learning:
        return [Blocker(reason="disabled", detail=switched_off(agent))]
    if agent.watch.phase != "watching":
        return [Blocker(reason="paused", detail=guarded(agent))]
    # The longest lane speaks for its cause. The pool's own order differs from worker to worker.
    sizes = agent.corpus.lanes()
    ordered = sorted(sizes, key=lambda lane: (sizes[lane], repr(lane)))
    lanes = {agent.wait(lane): lane for lane in ordered if scope in (None, lane.scope)}
    if not agent.windows.free_places(agent.policy) and (capped := lanes.get("cap") or lanes.get("topic-cap")):
        lanes.setdefault("rate", capped)
    return [Blocker(reason=w, detail=explain_wait(agent, lanes[w], w)) for w in HELD_BY if w in lanes]
