"""The budget and the models' health, in words and figures for people."""

from collections.abc import Sequence
from datetime import UTC, datetime

from vitto.curation.budget import Budget
from vitto.schemas.costs import DOLLAR, Outage
from vitto.schemas.policy import Defaults
from vitto.schemas.replies import ModelStatus

_CAUSES: dict[Outage, str] = {
    "unreachable": "its server can't be reached",
    "unauthorized": "its provider refuses the key",
    "rate-limited": "its provider's rate limit or quota is used up",
    "refused": "its provider refuses the request, and the log says why",
    "server-error": "its provider answers with an error",
    "timeout": "it doesn't answer within VITTO_MODEL_TIMEOUT",
}


def budget_spent(budget: Budget, defaults: Defaults, now: int) -> str:
    today = budget.day(now)
    return (
        f"Learning is paused until midnight UTC, because it may use 80% of the daily budget of "
        f"{_dollars(defaults.daily_budget)} (VITTO_DAILY_BUDGET_USD): {_dollars(today.spent)} is spent, and the "
        f"next call could cost {_dollars(today.least_refused or 0)}."
    )


def no_room(spent: int, cost: int, defaults: Defaults) -> str:
    return (
        f"The daily budget of {_dollars(defaults.daily_budget)} (VITTO_DAILY_BUDGET_USD) has no room until midnight "
        f"UTC: {_dollars(spent)} is spent, and the call could cost {_dollars(cost)}."
    )


def outages(budget: Budget, names: Sequence[str]) -> list[str]:
    return [
        f"The model {name} has failed since {_time(health.since):%Y-%m-%d %H:%M} UTC: {_CAUSES[health.cause]}."
        for name in names
        if (health := budget.health(name)).cause
    ]


def model_status(budget: Budget, name: str) -> ModelStatus:
    health = budget.health(name)
    return ModelStatus(
        name=name,
        status="failing" if health.cause else "ok",
        cause=health.cause,
        failing_since=_time(health.since) if health.cause else None,
        retry_at=_time(health.retry_at) if health.cause else None,
    )


def _dollars(amount: int) -> str:
    return f"${amount / DOLLAR:,.2f}" if amount % (DOLLAR // 100) == 0 else f"${amount / DOLLAR:,.4f}"


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
