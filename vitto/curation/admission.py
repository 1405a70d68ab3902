"""A chosen candidate goes through the gate. Every limit is checked here, at the moment it counts."""

from vitto.curation.corpus import Lane, Stage, stage_of
from vitto.curation.draft import Draft
from vitto.schemas.commands import Examined, Finding
from vitto.schemas.facts import ItemAmended, ItemDeferred, ItemMoved, ItemOffered, PlaceTaken, TrialScheduled
from vitto.schemas.items import ADMITTED, CAPS, OFFERED, Item, Trial, Wait

_FOR_A_PERSON = OFFERED | {"plugin-error", "harmful"}
"""No score takes an example out of review that is there for one of these."""


def admit(draft: Draft, examined: Examined) -> None:
    """A candidate that must still wait stays in the pool, and is examined again in its turn."""
    agent = draft.agent
    if examined.revision != agent.profile.revision:
        return  # an item admitted since then has not been compared
    for finding in examined.findings:
        items = agent.corpus.items
        item = items.get(finding.item_id)
        if item is None or item.status != "candidate" or item.trial:
            continue
        if finding.neighbour and finding.neighbour != item.neighbour:
            draft.record_item(ItemAmended(item.id, neighbour=finding.neighbour))
        if finding.vector is None:
            draft.drop(item, "text-expired")
        elif finding.objection and finding.objection != "plugin-error":
            draft.drop(item, finding.objection)
        elif any(twin in items and items[twin].status in ADMITTED for twin in finding.twins):
            draft.drop(item, "duplicate")
        elif twin := next((twin for twin in finding.twins if twin in agent.corpus.on_trial), None):
            draft.record_item(ItemDeferred(item.id, twin))  # if the twin fails, this one may be the good one
        else:
            _give_place(draft, item, finding)


def land(draft: Draft, item: Item, trial: Trial, vector: str | None = None) -> None:
    """Sends a candidate that has had its place and its verdict where it belongs now."""
    agent = draft.agent
    lane = agent.corpus.lane(item)._replace(stage=Stage.OFFERED if trial.offered else Stage.ON_TRIAL)
    weaker = agent.corpus.items.get(trial.replaces or "")
    if weaker and agent.barred(lane) in CAPS and agent.may_replace(lane, weaker):
        draft.record_item(ItemMoved(weaker.id, "candidate"))
        draft.record_item(ItemAmended(weaker.id, cluster=""))  # a lane of its own would keep it in the pool for ever
    if agent.barred(lane):
        draft.record_item(ItemMoved(item.id, "candidate", None, vector))
    elif trial.offered:
        draft.record(ItemOffered())
        held_by: Wait = "paused" if agent.watch.phase == "testing" else "cap"
        draft.record_item(ItemMoved(item.id, "review", agent.capped(lane) or held_by, vector))
    else:
        draft.record_item(ItemMoved(item.id, agent.destination(lane), None, vector))


def release(draft: Draft, item: Item) -> None:
    """A better score takes an example out of review. It has had its place and its duplicate check."""
    agent = draft.agent
    if item.reason not in _FOR_A_PERSON:
        held = agent.barred(agent.corpus.lane(item)) or agent.needs_judge(item)
        draft.record_item(ItemMoved(item.id, "candidate" if held else "active"))


def _give_place(draft: Draft, item: Item, finding: Finding) -> None:
    agent, trial = draft.agent, Trial(draft.now, offered=finding.offered, replaces=finding.replaces)
    lane = agent.corpus.lane(item)
    has_place = _has_place(draft, lane._replace(topic=finding.cluster or lane.topic), trial)
    is_known = (
        finding.cluster in agent.corpus.representatives or agent.corpus.on_topic[item.scope, finding.cluster or ""]
    )
    cluster = finding.cluster if has_place or is_known else None
    follow_ups = finding.follow_ups if has_place and finding.follow_ups else None
    if cluster or follow_ups:
        draft.record_item(ItemAmended(item.id, cluster=cluster, follow_ups=follow_ups))
    if not has_place or finding.vector is None:
        return
    vector = draft.store(f"{item.id}/vector", finding.vector)
    draft.record(PlaceTaken(item.scope))
    if finding.objection:
        draft.record_item(ItemMoved(item.id, "review", finding.objection, vector))
    elif agent.needs_judge(item):
        draft.record_item(TrialScheduled(item.id, trial, vector))
    else:
        land(draft, agent.corpus.items[item.id], trial, vector)


def _has_place(draft: Draft, lane: Lane, trial: Trial) -> bool:
    agent = draft.agent
    if stage_of(trial) is Stage.ON_TRIAL:
        return agent.wait(lane) is None
    if trial.offered:
        return bool(agent.openings and agent.offers_left) and agent.may_offer(lane)
    weaker = agent.corpus.items.get(trial.replaces or "")
    return bool(agent.openings) and agent.holds_back(lane) and weaker is not None and agent.may_replace(lane, weaker)
