"""All that holds learning back at present."""

from collections import Counter, defaultdict

from vitto.curation.agent import Agent
from vitto.curation.budget import background_ceiling
from vitto.curation.windows import DAY
from vitto.projections import spending
from vitto.projections.fates import guarded, switched_off
from vitto.projections.state import State
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.insights import Hindrance
from vitto.schemas.items import Wait
from vitto.schemas.spans import CAPTURE_HINT

HELD_BY: dict[Wait, str] = {
    "no-verdict": "a verdict",
    "budget": "the next day's budget",
    "rate": "a place in the next hour or day",
    "cap": "room under the cap on self-learned examples",
    "topic-cap": "room under the cap on one topic",
    "review-full": "room in the review queue",
    "paused": "self-learning to be switched on or resumed",
}

_NAMED_AGENTS = 5
_NO_JUDGE = (
    "No model is set, so a task's reported outcome is its verdict, and a task with none waits. "
    "VITTO_MODELS turns the judge on."
)


def hindrances(state: State, agents: list[Agent], now: int) -> list[Hindrance]:
    found = [*_switches(state, agents), *_models(state, now), *_guards(agents)]
    if misjudged := +Counter({agent.id: agent.corpus.misjudged for agent in agents}):
        detail = f"Candidates that the judge gave no usable score: {misjudged.total():,}. The log has the cause."
        found.append(
            Hindrance(cause="judge-failed", detail=detail, count=misjudged.total(), agent_ids=_most(misjudged))
        )
    if (nobody := state.agent(NO_AGENT, now).profile).blank_span_at > now - DAY:
        found.append(Hindrance(cause="no-content", detail=CAPTURE_HINT, count=nobody.spans.without_content))
    held = waiting(state, agents)
    for wait, what in HELD_BY.items():
        if count := held[wait].total():
            detail = f"Waiting for {what} ({wait}): {count:,}."
            found.append(Hindrance(cause=wait, detail=detail, count=count, agent_ids=_most(held[wait])))
    return found


def waiting(state: State, agents: list[Agent]) -> defaultdict[Wait | None, Counter[str]]:
    """How many candidates of each agent wait for each thing."""
    found = defaultdict[Wait | None, Counter[str]](Counter)
    for agent, waits in zip(agents, state.derived(agents, _waits), strict=True):
        for wait, count in waits.items():
            found[wait][agent.id] = count
    return found


def _waits(_: State, agent: Agent) -> Counter[Wait | None]:
    waits = Counter[Wait | None]()
    for lane, size in agent.corpus.lanes().items():
        waits[agent.wait(lane)] += size
    return waits


def _switches(state: State, agents: list[Agent]) -> list[Hindrance]:
    if not state.defaults.self_learning:
        return [Hindrance(cause="disabled", detail=switched_off(state.agent(NO_AGENT, 0)))]
    off = sorted(agent.id for agent in agents if not agent.learning)
    named = ", ".join(off[:_NAMED_AGENTS]) + (" and others" if len(off) > _NAMED_AGENTS else "")
    detail = f"Self-learning is off for {named}, because selfLearningEnabled is false."
    return [Hindrance(cause="disabled", detail=detail, agent_ids=off[:_NAMED_AGENTS])] if off else []


def _models(state: State, now: int) -> list[Hindrance]:
    budget, defaults = state.budget, state.defaults
    if not defaults.judges:
        return [Hindrance(cause="no-model", detail=_NO_JUDGE)]
    found = [Hindrance(cause="outage", detail=outage) for outage in spending.outages(budget, defaults.all_models)]
    if budget.is_spent(background_ceiling(defaults.daily_budget), now):
        found.insert(0, Hindrance(cause="budget-spent", detail=spending.budget_spent(budget, defaults, now)))
    return found


def _guards(agents: list[Agent]) -> list[Hindrance]:
    paused = sorted((agent for agent in agents if agent.watch.phase != "watching"), key=lambda agent: agent.id)
    found = [Hindrance(cause="guard", detail=f"{a.id}: {guarded(a)}", agent_ids=[a.id]) for a in paused[:_NAMED_AGENTS]]
    if others := [agent.id for agent in paused[_NAMED_AGENTS:]]:
        detail = f"The regression guard has paused {len(others):,} more agents."
        found.append(Hindrance(cause="guard", detail=detail, agent_ids=others[:_NAMED_AGENTS]))
    return found


def _most(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda agent_id: (-counts[agent_id], agent_id))[:_NAMED_AGENTS]
