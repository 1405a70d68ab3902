"""How far tasks get on their way to being served, and why the rest don't."""

from collections import Counter
from typing import get_args

from vitto.curation.agent import Agent
from vitto.projections import fates
from vitto.projections.agents import event_counts
from vitto.projections.hindrances import HELD_BY, waiting
from vitto.projections.state import State
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.insights import Exit, Funnel, Stage, StageName
from vitto.schemas.items import Refusal, Wait

_REFUSALS: dict[StageName, str] = {
    "filters": "not-completed zero-duration training-eval failed empty disabled too-long text-expired",
    "pool": "pool-full",
    "checks": "echo duplicate vetoed plugin-error",
    "verdict": "low-score judge-failed",
    "review": "withdrawn review-full",
}
_STAGES = {reason: name for name, reasons in _REFUSALS.items() for reason in reasons.split()}
_FOR_A_VERDICT: tuple[Wait, ...] = "no-verdict", "budget"


def funnel(state: State, one: Agent | None, now: int) -> Funnel:
    """That of one agent, or of all. The sentences quote its policy, or else the default one."""
    agents = [one] if one else [state.agent(agent_id, now) for agent_id in state.agent_ids()]
    counts, speaker = Counter[str](), one or state.agent(NO_AGENT, now)
    for agent in agents:
        counts.update(state.tallies[agent.id].fates)
    exits: dict[StageName, list[Exit]] = {name: [] for name in get_args(StageName)}
    for reason in get_args(Refusal):
        left = Exit(reason=reason, count=counts[reason], waits=False, detail=fates.why(speaker, reason))
        exits[_STAGES.get(reason, "upkeep")].append(left)

    held, pooled = waiting(state, agents), counts["candidate"]
    for wait, what in HELD_BY.items():
        count = min(held[wait].total(), pooled)
        pooled -= count
        waits = Exit(reason=wait, count=count, waits=True, detail=f"It waits for {what}.")
        exits["verdict" if wait in _FOR_A_VERDICT else "pool"].append(waits)
    exits["pool"].append(Exit(reason=None, count=pooled, waits=True, detail="It is on its way to the gate."))
    exits["review"].append(Exit(reason=None, count=counts["review"], waits=True, detail="It waits for a person."))

    stages, entered = [], counts.total()
    for name, its in exits.items():
        taken = sorted((each for each in its if each.count), key=lambda each: -each.count)
        stages.append(Stage(name=name, entered=entered, exits=taken))
        entered -= sum(each.count for each in taken)
    events = state.tallies[one.id].events if one else event_counts(state).received
    return Funnel(events=events, tasks=counts.total(), stages=stages, served=counts["active"])
