"""Jobs are derived from state, so none is lost with a worker."""

from vitto.curation import chores, corrections, selection, upkeep
from vitto.curation.agent import Agent
from vitto.schemas.items import Item


def pending(agent: Agent, most: int) -> int:
    """How much work can run for an agent now or is running, counting up to `most` candidates."""
    return (
        at_the_gate(agent, most) + len(agent.corpus.unscreened) + len(corrections.ready(agent)) + chores.pending(agent)
    )


def at_the_gate(agent: Agent, most: int) -> int:
    """The part of it that is about tasks."""
    trials = len(due_trials(agent)) if agent.corpus.on_trial and _judge_can_work(agent) else 0
    choosing = selection.choose(agent, most) or selection.offers(agent) or selection.contested_scopes(agent)
    return len(agent.corpus.wanted) + trials + (len(choosing) or upkeep.is_due(agent))


def due_trials(agent: Agent) -> list[Item]:
    """The candidates to judge now. One that has nowhere to go any more is worth no call."""
    on_trial = (agent.corpus.items[item_id] for item_id in agent.corpus.on_trial)
    return [i for i in on_trial if i.trial and i.trial.due <= agent.now and not agent.barred(agent.corpus.lane(i))]


def _judge_can_work(agent: Agent) -> bool:
    budget, now = agent.budget, agent.now
    stalled = agent.out_of_budget or all(budget.rests(model, now) for model in agent.defaults.judges)
    return not stalled or budget.has_calls_running(now)
