"""The regression guard. A falling success rate only raises a suspicion, and an experiment decides it.

Half of the requests go without the suspects, so harder traffic or a worse model hurts both sides alike.
"""

from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.curation.watch import BLOCK, Newcomer
from vitto.curation.windows import DAY
from vitto.schemas.facts import GuardMoved, ItemMoved

ALARM_SIGMAS = 2.8
BLIND_ALARM_SIGMAS = 4.5
"""For an agent that passes no `taskId`. No test can end its pause, so it takes a plainer drop."""

HARM = 0.15
GUILTY, SUSPICIOUS, INNOCENT = 5.3, 3, -3.5
"""Wald's sequential test, for a loss of `HARM`. At most 1 test in 200 of harmless examples gets to `GUILTY`."""

MOST_OUTCOMES, MOST_BLIND_OUTCOMES, LONGEST_TEST = 2000, 500, 7 * DAY
_LEAD = 200  # examples that came up to this many outcomes before a drop are tested first


def is_due(agent: Agent) -> bool:
    """Whether a test has nothing more to wait for."""
    watch = agent.watch
    if watch.phase != "testing":
        return False
    (outcomes, time), most = watch.began, MOST_OUTCOMES if watch.arms.served else MOST_BLIND_OUTCOMES
    return watch.outcomes - outcomes >= most or agent.now - time >= LONGEST_TEST or not agent.suspects


def keep_watch(draft: Draft) -> None:
    watch = draft.agent.watch
    if watch.phase == "testing":
        _weigh_evidence(draft)
    elif watch.newcomers and watch.phase == "watching" and watch.outcomes // BLOCK > draft.outcomes_before // BLOCK:
        _look_for_harm(draft)


def resume(draft: Draft) -> None:
    if draft.agent.watch.phase != "watching":
        draft.record(GuardMoved("watching"))


def _look_for_harm(draft: Draft) -> None:
    """Examples that hurt from the very start cause no drop, but the holdout shows them."""
    watch = draft.agent.watch
    drop, least = watch.drop(), ALARM_SIGMAS if watch.arms.served else BLIND_ALARM_SIGMAS
    if drop is not None and drop.sigmas >= least:
        new, onset = _new_examples(draft.agent), watch.outcomes - drop.outcomes
        if any(example.outcomes < watch.outcomes - BLOCK for example in new):  # else the drop came first
            _test(draft, [example for example in new if example.outcomes >= onset - _LEAD] or new, drop.rates)
    elif watch.arms.evidence(HARM) >= SUSPICIOUS and (new := _new_examples(draft.agent)):
        _test(draft, new, watch.arms.rates)


def _weigh_evidence(draft: Draft) -> None:
    agent, watch = draft.agent, draft.agent.watch
    evidence = watch.arms.evidence(HARM)
    if evidence >= GUILTY and (harmful := agent.suspects):
        for item_id in harmful:
            draft.record_item(ItemMoved(item_id, "review", "harmful"))
        draft.record(GuardMoved("halted", harmful, watch.arms.rates))
    elif evidence <= INNOCENT and (older := _new_examples(agent)):
        _test(draft, older, watch.rates)
    elif evidence <= INNOCENT or is_due(agent):
        resume(draft)


def _new_examples(agent: Agent) -> list[Newcomer]:
    return [example for example in agent.watch.new_examples(agent.now) if agent.corpus.serves_unvouched(example.id)]


def _test(draft: Draft, suspects: list[Newcomer], rates: tuple[float, float] | None) -> None:
    draft.record(GuardMoved("testing", tuple(dict.fromkeys(example.id for example in suspects)), rates))
