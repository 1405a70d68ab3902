"""The provider's own bill and its own count of calls, against the budget, the ledger and the rate limit."""

from bisect import bisect_left
from typing import NamedTuple

DOLLAR = 10**9
_REDIS_REST_SECONDS = 6  # for which a worker goes on alone once Redis is back


class Bill(NamedTuple):
    budget: float
    dollars: float
    calls: list[tuple[float, str]]  # the time and the model of each
    most_a_minute: int  # for one model
    without_redis: list[tuple[float, float]]


def overspent(bill, facts, answers):
    totals, grants = _totals(facts), sum(fact["type"] == "Granted" for fact in facts)
    if bill.dollars > bill.budget:
        yield "overspent", f"the provider billed ${bill.dollars:.4f} of a budget of ${bill.budget}"
    if max(totals) > bill.budget:
        yield "overspent", f"the ledger granted ${max(totals):.4f} of a budget of ${bill.budget}"
    if bill.dollars > totals[-1] or len(bill.calls) > grants:
        counted = f"${totals[-1]:.4f} for {grants}"
        yield (
            "overspent",
            f"the provider billed ${bill.dollars:.4f} for {len(bill.calls)} calls; the ledger has {counted}",
        )
    if totals[-1] < bill.budget - 0.05:
        yield "vacuous", f"only ${totals[-1]:.2f} of ${bill.budget} was spent"
    if (busiest := _busiest_minute(bill)) > bill.most_a_minute:
        yield "limit", f"a model had {busiest} calls in a minute in which Redis was there"
    for worker, its in answers.items():
        if (shown := (its.stats["spentTodayUsd"], its.stats["callsToday"]["made"])) != (totals[-1], grants):
            yield "disagreement", f"{worker} shows {shown} as spent and called, not {totals[-1], grants}"


def figures(bill, facts):
    return {
        "dollars of budget": float(bill.budget),
        "dollars spent by the ledger, where a lost call counts in full": _totals(facts)[-1],
        "dollars on the provider's bill": bill.dollars,
        "calls to one model in the busiest minute with Redis": _busiest_minute(bill),
    }


def _totals(facts):
    """The dollars spent after each fact."""
    totals, amounts = [0], {}
    for fact in facts:
        if fact["type"] == "Granted":
            amounts[fact["grant_id"]] = fact["grant"]["amount"]
            totals.append(totals[-1] + fact["grant"]["amount"])
        elif fact["type"] == "GrantSettled":
            totals.append(totals[-1] + fact["cost"] - amounts.pop(fact["grant_id"], 0))
    return [total / DOLLAR for total in totals]


def _busiest_minute(bill):
    """A minute is cut short where Redis is lost, since each worker then counts alone."""
    busiest = 0
    for model in {model for _, model in bill.calls}:
        times = sorted(time for time, its in bill.calls if its == model)
        for number, start in enumerate(times):
            losses = [since for since, until in bill.without_redis if until + _REDIS_REST_SECONDS > start]
            busiest = max(busiest, bisect_left(times, min([start + 60, *losses])) - number)
    return busiest
