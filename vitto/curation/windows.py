"""An agent's counters for the current UTC hour and day."""

from msgspec.structs import replace

from vitto.schemas.policy import Policy
from vitto.schemas.records import Value

HOUR = 3_600_000
DAY = 24 * HOUR


class Windows(Value, frozen=True):
    hour: int = 0  # hours since the epoch
    places_this_hour: int = 0
    places_today: int = 0
    turnover_this_hour: int = 0
    rejected_today: int = 0
    offered_today: int = 0
    lent: int = 0  # places beyond the rates, while Train chooses
    last_scope: str | None = None  # who had the last place, so that scopes take turns

    def at(self, time: int) -> Windows:
        """The counters as of `time`. They only roll forward, so a slow clock reopens no window."""
        hour = time // HOUR
        if hour <= self.hour:
            return self
        if hour // 24 > self.hour // 24:
            return Windows(hour, last_scope=self.last_scope)
        return replace(self, hour=hour, places_this_hour=0, turnover_this_hour=0, lent=0)

    def free_places(self, policy: Policy) -> int:
        return max(min(policy.per_hour - self.places_this_hour, policy.per_day - self.places_today), 0) + self.lent

    def after_place(self, scope: str | None) -> Windows:
        """A lent place is taken first, and counts against neither rate."""
        if self.lent:
            return replace(self, lent=self.lent - 1, last_scope=scope)
        return replace(
            self, places_this_hour=self.places_this_hour + 1, places_today=self.places_today + 1, last_scope=scope
        )
