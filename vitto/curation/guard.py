"""The regression guard. A falling success rate only raises a suspicion, and an experiment decides it.

Half of the requests go without the suspects, so harder traffic or a worse model hurts both sides alike.
"""

from vitto.curation.agent import Agent
from vitto.curation.arms import LEAST_OUTCOMES
from vitto.curation.draft import Draft
from vitto.curation.watch import BLOCK, Newcomer
from vitto.curation.windows import DAY
from vitto.schemas.facts import GuardMoved, ItemMoved

ALARM = 4.0
BLIND_ALARM = 10
"""For an agent that passes no `taskId`. No test can end its pause, so it takes a plainer drop."""

HARM = 0.15
GUILTY, SUSPICIOUS, INNOCENT = 5.3, 4, -3.5
"""Wald's sequential test, for a loss of `HARM`. At most 1 test in 200 of harmless examples gets to `GUILTY`."""

LEAST_DROP = 0.08
"""Suspects that few tasks are due must do more than `HARM` to explain even this, so they are cleared sooner."""

MOST_OUTCOMES, MOST_IDLE_OUTCOMES, LONGEST_TEST = 2000, 400, 7 * DAY
_LEAD = 200  # examples that came up to this many outcomes before a drop are tested first


def is_due(agent: Agent) -> bool:
    """Whether a test has nothing more to wait for."""
    watch = agent.watch
    if watch.phase != "testing":
        return False
    is_idle = min(watch.arms.served, watch.arms.withheld) < LEAST_OUTCOMES
    (outcomes, time), most = watch.began, MOST_IDLE_OUTCOMES if is_idle else MOST_OUTCOMES
    return watch.outcomes - outcomes >= most or agent.now - time >= LONGEST_TEST or not agent.suspects


def keep_watch(draft: Draft) -> None:
    watch = draft.agent.watch
    if watch.phase == "testing":
        _weigh_evidence(draft)
    elif watch.newcomers and watch.phase == "watching" and watch.outcomes // BLOCK > draft.outcomes_before // BLOCK:
        _look_for_harm(draft)


def _look_for_harm(draft: Draft) -> None:
    """Examples that hurt from the very start cause no drop, but the holdout shows them."""
    watch = draft.agent.watch
    drop, least = watch.drop(), ALARM if watch.measured else BLIND_ALARM
    if drop is not None and drop.evidence >= least:
        new, onset = _new_examples(draft.agent), watch.outcomes - drop.outcomes
        if any(example.outcomes < watch.outcomes - BLOCK for example in new):  # else the drop came first
            _test(draft, [example for example in new if example.outcomes >= onset - _LEAD] or new, drop.rates)
    elif watch.arms.evidence(HARM) >= SUSPICIOUS and (new := _new_examples(draft.agent)):
        _test(draft, new, watch.arms.rates)


def _weigh_evidence(draft: Draft) -> None:
    agent, watch = draft.agent, draft.agent.watch
    arms = watch.arms
    if arms.evidence(HARM) >= GUILTY and (harmful := agent.suspects):
        for item_id in harmful:
            draft.record_item(ItemMoved(item_id, "review", "harmful"))
        draft.record(GuardMoved("halted", harmful, arms.rates))
        return
    harm = min(max(HARM, LEAST_DROP * watch.measured / max(arms.served + arms.withheld, 1)), 0.5)
    if arms.evidence(harm) <= INNOCENT or is_due(agent):
        older = _new_examples(agent) if watch.measured and not watch.has_recovered else []
        if older:
            _test(draft, older, watch.rates)
        else:
            draft.record(GuardMoved("watching"))


def _new_examples(agent: Agent) -> list[Newcomer]:
    return [example for example in agent.watch.new_examples(agent.now) if agent.corpus.serves_unvouched(example.id)]


def _test(draft: Draft, suspects: list[Newcomer], rates: tuple[float, float] | None) -> None:
    draft.record(GuardMoved("testing", tuple(dict.fromkeys(example.id for example in suspects)), rates))
