"""What model calls cost, and how their providers fare. Money is in billionths of a dollar."""

from typing import Literal

from vitto.schemas.records import Value

DOLLAR = 10**9

Outage = Literal["unreachable", "unauthorized", "rate-limited", "refused", "server-error", "timeout"]
"""How a provider failed a call, through no fault of the text in it."""


class Grant(Value, frozen=True):
    """Leave for one attempt, by one process, on one model, on the UTC day of `time`."""

    model: str
    amount: int
    time: int
    expires: int  # when its call has ended, one way or another
    failures: int = 0  # those of its model, in a row, when it was given


class DayCosts(Value, frozen=True):
    """One UTC day. A grant counts in full, in its hour, until it is settled."""

    by_hour: dict[int, int] = {}
    open: dict[str, Grant] = {}
    calls: int = 0
    failed_calls: int = 0
    least_refused: int | None = None

    @property
    def spent(self) -> int:
        return sum(self.by_hour.values())


class Health(Value, frozen=True):
    """A model that has failed rests until `retry_at`. One call then tries it."""

    failures: int = 0
    retry_at: int = 0
    since: int = 0
    cause: Outage | None = None
