"""The rates, the caps and the duplicate check, as the contract states them."""

from collections import Counter

from tests.chaos.checker.ledger import ADMITTED, DAY, SELF_LEARNED, grade, is_unvouched, windows
from tests.chaos.checker.sent import family, verdict


def passed(agent, policy, time):
    """The limits that an agent is beyond after a commit. One breach reads the same for as long as it lasts."""
    for window in windows(time):
        limit = policy[window[0]]
        for what, counts in (("places", agent.places), ("admissions", agent.admissions)):
            if counts[window] > limit:
                yield "limit", f"{agent.id}: more {what} than {window[0]} = {limit}"
    if agent.offers[time // DAY] > 5:
        yield "limit", f"{agent.id}: more than five held-back candidates went to review in a day"
    if len(agent.having("review")) > policy["reviewQueueSize"]:
        yield "limit", f"{agent.id}: more in review than reviewQueueSize"
    active = agent.examples("active")
    for scope, topic in {(item["scope"], _topic(item)) for item in active if is_unvouched(item)}:
        if cap := _cap_passed([item for item in active if item["scope"] == scope], topic, policy):
            yield "limit", f"{agent.id}: beyond the {cap} in scope {scope}"


def twins(agent, records):
    """The twins among the admitted items. `records` holds the committed input by position."""
    gated = (item for item in agent.having(*ADMITTED) if item["source"] == SELF_LEARNED)
    origins = (agent.origins.get(item["id"]) for item in gated if not item["skipped_the_gate"])
    families = Counter(family(records[origin].value) for origin in origins if origin in records)
    for (_, scope, *words), size in families.items():
        if size > 1:
            yield "twin", f"{agent.id}: {' '.join(words)!r} is admitted more than once in scope {scope}"


def wait(agent, item, policy, scoped, has_judge, now):
    """What a candidate waits for, or None if it has a place. `scoped`: its agent has had a scoped task.

    With a judge, the run ends with its budget spent.
    """
    trial = item["trial"]
    is_offered, is_challenging = (bool(trial and trial.get(name)) for name in ("offered", "replaces"))
    if agent.phase == "halted" or (agent.phase == "testing" and not is_offered):
        return "paused"
    judged = verdict(item["verified"] or has_judge or None, grade(item), policy)
    if judged == "wait":
        return "no-verdict"
    if judged == "accept" and not (scoped and item["scope"] is None) and not is_offered:
        beside = [other for other in agent.examples("active") if other["scope"] == item["scope"]]
        if not is_challenging and (cap := _cap_passed([*beside, item], _topic(item), policy)):
            return cap
    elif not trial and len(agent.having("review")) >= policy["reviewQueueSize"]:
        return "review-full"
    if not trial and free_places(agent, policy, now) <= 0:
        return "rate"
    return "budget" if any(other["trial"] for other in agent.having("candidate")) else None


def free_places(agent, policy, now):
    return min(policy[window[0]] - agent.places[window] for window in windows(now))


def _cap_passed(active, topic, policy):
    def beyond(part, share):
        return part > max(policy[share] * len(active) + 1e-9, policy["starterAllowance"])

    if beyond(sum(map(is_unvouched, active)), "maxSelfLearnedShare"):
        return "cap"
    if topic and beyond(sum(_topic(item) == topic for item in active), "maxTopicShare"):
        return "topic-cap"
    return None


def _topic(item):
    return item["topic"].casefold() if item["topic"] else item["cluster"] or None
