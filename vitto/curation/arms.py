"""The two sides of an experiment, and what their outcomes show."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from vitto.schemas.keys import derived_id
from vitto.schemas.records import Value

LEAST_OUTCOMES = 10
"""On each side. With fewer, the normal approximation doesn't hold."""

_ERROR = 0.05
_USUAL_LIFT = 0.1  # the interval is tightest for lifts of this size, and valid for any


def draw(key: str, experiment: object) -> float:
    """From 0 to 1, the same on every worker, and independent for each experiment."""
    return int(derived_id(key, experiment)[:12], 16) / 16**12


class Arms(Value, frozen=True, array_like=True):
    """The outcomes of tasks that were served something, and of those that by chance were not."""

    served: int = 0
    served_successes: int = 0
    withheld: int = 0
    withheld_successes: int = 0

    def counting(self, withheld: bool | None, success: bool | None, step: int) -> Arms:
        """With a task added or taken away. One that is on neither side, or has no outcome, changes nothing."""
        if withheld is None or success is None:
            return self
        if withheld:
            return Arms(
                self.served, self.served_successes, self.withheld + step, self.withheld_successes + step * success
            )
        return Arms(self.served + step, self.served_successes + step * success, self.withheld, self.withheld_successes)

    @property
    def rates(self) -> tuple[float, float]:
        """Without, and with."""
        return self.withheld_successes / self.withheld, self.served_successes / self.served

    @property
    def lift(self) -> float:
        without, served = self.rates
        return served - without

    @property
    def variance(self) -> float:
        """Of `lift`. Pooled or apart, whichever is larger, and never 0."""
        pooled = _spread(self.served_successes + self.withheld_successes, self.served + self.withheld)
        served, withheld = _spread(self.served_successes, self.served), _spread(self.withheld_successes, self.withheld)
        return max(pooled / self.served + pooled / self.withheld, served / self.served + withheld / self.withheld)

    def evidence(self, harm: float) -> float:
        """The log of how much likelier the outcomes are if serving costs `harm`, than if it costs nothing."""
        if min(self.served, self.withheld) < LEAST_OUTCOMES:
            return 0
        return (-self.lift * harm - harm**2 / 2) / self.variance


class Estimate(NamedTuple):
    lift: float
    variance: float


def estimate(periods: Iterable[Arms]) -> Estimate | None:
    """Compares within each period, so that a change of the held-out share can't pass for a lift."""
    usable = [arms for arms in periods if min(arms.served, arms.withheld) >= LEAST_OUTCOMES]
    weights = [arms.served * arms.withheld / (arms.served + arms.withheld) for arms in usable]
    if not (total := sum(weights)):
        return None
    weighted = [(weight / total, arms) for weight, arms in zip(weights, usable, strict=True)]
    return Estimate(sum(w * arms.lift for w, arms in weighted), sum(w * w * arms.variance for w, arms in weighted))


def radius(variance: float) -> float:
    """Of a 95% confidence sequence, which holds at all times at once: Robbins's normal mixture."""
    mixed = variance + _USUAL_LIFT**2
    return math.sqrt(variance * mixed / _USUAL_LIFT**2 * math.log(mixed / (variance * _ERROR**2)))


def outcomes_to_show(lift: float, variance_of_one: float) -> int:
    """About how many outcomes it takes for the interval around `lift` to leave out 0."""
    outcomes = 2.0 * LEAST_OUTCOMES
    while radius(variance_of_one / outcomes) >= abs(lift):
        outcomes *= 1.05
    return math.ceil(outcomes)


def _spread(successes: int, outcomes: int) -> float:
    rate = (successes + 1) / (outcomes + 2)
    return rate * (1 - rate)
