"""The daily budget: one aggregate with one writer, which grants every model call its worst-case cost.

It also rests a model that fails, so that all workers together make few calls during an outage.
"""

from collections import ChainMap
from collections.abc import MutableMapping

from msgspec.structs import replace

from vitto.curation.windows import DAY, HOUR
from vitto.schemas.commands import Reserve, Settle
from vitto.schemas.costs import DayCosts, Grant, Health
from vitto.schemas.facts import BudgetFact, Granted, GrantRefused, GrantSettled

FIRST_REST, LONGEST_REST = 1000, 120_000

_NO_COSTS, _HEALTHY = DayCosts(), Health()


def background_ceiling(daily_budget: int) -> int:
    """Background work stops at 80%, so that a backlog doesn't lock out what people ask for."""
    return daily_budget * 4 // 5


class Budget:
    def __init__(self, days: MutableMapping[int, DayCosts], models: MutableMapping[str, Health]) -> None:
        self.days, self.models = days, models

    def draft(self) -> Budget:
        """A budget that starts as this one, and changes alone."""
        return Budget(ChainMap({}, self.days), ChainMap({}, self.models))

    def day(self, time: int) -> DayCosts:
        return self.days.get(time // DAY) or _NO_COSTS

    def health(self, model: str) -> Health:
        return self.models.get(model) or _HEALTHY

    def rests(self, model: str, now: int) -> bool:
        return now < self.health(model).retry_at

    def is_spent(self, ceiling: int, now: int) -> bool:
        """Whether a call was refused today that there is still no room for."""
        today = self.day(now)
        return today.least_refused is not None and today.spent + today.least_refused > ceiling

    def has_calls_running(self, now: int) -> bool:
        return any(now < grant.expires for grant in self.day(now).open.values())

    def decide(self, command: Reserve | Settle, now: int) -> BudgetFact | None:
        """None if the command changes nothing."""
        if isinstance(command, Settle):
            is_open = command.grant_id in self.day(command.granted_at).open
            return GrantSettled(command.grant_id, command.granted_at, command.cost, command.outage) if is_open else None
        today = self.day(now)
        if self.rests(command.model, now):
            return None
        if today.spent + command.amount <= command.ceiling:
            failures = self.health(command.model).failures
            return Granted(command.grant_id, Grant(command.model, command.amount, now, now + command.lasts, failures))
        if today.least_refused is None or command.amount < today.least_refused:
            return GrantRefused(command.amount)
        return None

    def evolve(self, fact: BudgetFact, time: int) -> None:
        match fact:
            case GrantRefused(amount):
                self.days[time // DAY] = replace(self.day(time), least_refused=amount)
            case Granted(grant_id, grant):
                day = self._charged(grant, grant.amount)
                self.days[time // DAY] = replace(day, open=day.open | {grant_id: grant}, calls=day.calls + 1)
                if grant.failures:  # it is the one call that tries the model
                    retry_at = time + _rest(grant.failures + 1)
                    self.models[grant.model] = replace(self.health(grant.model), retry_at=retry_at)
            case GrantSettled(grant_id, granted_at, cost, outage):
                still_open = dict(self.day(granted_at).open)
                grant = still_open.pop(grant_id)
                day = self._charged(grant, cost - grant.amount)
                failed = day.failed_calls + (outage is not None)
                self.days[granted_at // DAY] = replace(day, open=still_open, failed_calls=failed)
                health = self.health(grant.model)
                if outage is None:
                    self.models[grant.model] = _HEALTHY
                elif grant.failures >= health.failures:  # calls that fail side by side count as one failure
                    failures = health.failures + 1
                    self.models[grant.model] = Health(failures, time + _rest(failures), health.since or time, outage)

    def _charged(self, grant: Grant, amount: int) -> DayCosts:
        day, hour = self.day(grant.time), grant.time % DAY // HOUR
        return replace(day, by_hour=day.by_hour | {hour: day.by_hour.get(hour, 0) + amount})


def _rest(failures: int) -> int:
    return min(FIRST_REST << (failures - 1), LONGEST_REST)
