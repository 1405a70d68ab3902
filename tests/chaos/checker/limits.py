"""The rates, the caps and the duplicate check, as the contract states them."""

from collections import Counter

from tests.chaos.checker.ledger import ADMITTED, DAY, SELF_LEARNED, windows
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
    active = agent.having("active")
    for scope, topic in {(item["scope"], _topic(item)) for item in active if item["source"] == SELF_LEARNED}:
        if cap := _cap_passed([item for item in active if item["scope"] == scope], topic, policy):
            yield "limit", f"{agent.id}: beyond the {cap} in scope {scope}"


def twins(agent, records):
    """The twins among the admitted items. `records` holds the committed input by position."""
    origins = (agent.origins.get(item["id"]) for item in agent.having(*ADMITTED) if item["source"] == SELF_LEARNED)
    families = Counter(family(records[origin].value) for origin in origins if origin in records)
    for (_, scope, *words), size in families.items():
        if size > 1:
            yield "twin", f"{agent.id}: {' '.join(words)!r} is admitted more than once in scope {scope}"


def wait(agent, item, policy, scoped, now):
    """What a candidate waits for, or None if it has a place. `scoped`: its agent has had a scoped task."""
    if agent.paused:
        return "paused"
    judged = verdict(item["verified"] or None, item["score"], policy)
    if judged == "wait":
        return "no-verdict"
    if judged == "accept" and not (scoped and item["scope"] is None):
        beside = [other for other in agent.having("active") if other["scope"] == item["scope"]]
        if cap := _cap_passed([*beside, item], _topic(item), policy):
            return cap
    elif len(agent.having("review")) >= policy["reviewQueueSize"]:
        return "review-full"
    return "rate" if any(agent.places[window] >= policy[window[0]] for window in windows(now)) else None


def _cap_passed(active, topic, policy):
    def beyond(part, share):
        return part > max(policy[share] * len(active) + 1e-9, policy["starterAllowance"])

    if beyond(sum(item["source"] == SELF_LEARNED for item in active), "maxSelfLearnedShare"):
        return "cap"
    if topic and beyond(sum(_topic(item) == topic for item in active), "maxTopicShare"):
        return "topic-cap"
    return None


def _topic(item):
    return item["topic"].casefold() if item["topic"] else item["cluster"] or None
