"""What the regression guard knows of an agent: its latest outcomes, its newest examples, and the test under way."""

import math
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from vitto.curation.arms import Arms
from vitto.curation.windows import DAY
from vitto.schemas.facts import GuardMoved, Phase
from vitto.schemas.items import TaskRecord
from vitto.schemas.records import Value

BLOCK = 8
MOST_NEWCOMERS = 1000
NEW_FOR_OUTCOMES, NEW_FOR = 1000, 7 * DAY
"""An example is new until both have passed, since outcomes may be few or late."""

_WIDTHS = (2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)  # in blocks
_BASELINE = 96


class Newcomer(Value, frozen=True, array_like=True):
    id: str
    outcomes: int  # this and the next are as of its admission
    time: int


class Drop(NamedTuple):
    """The success rate of the last `outcomes`, against that of those before them."""

    evidence: float  # a log-likelihood ratio
    outcomes: int
    rates: tuple[float, float]


class Watch(Value, frozen=True):
    tasks: int = 0
    newest: int = 0  # the number of the newest task whose outcome counts
    outcomes: int = 0
    successes: int = 0  # since the last full block
    blocks: bytes = b""  # the successes in each
    newcomers: tuple[Newcomer, ...] = ()
    phase: Phase = "watching"
    round: int = 0
    began: tuple[int, int] = (0, 0)  # the round's first outcome and time
    suspects: frozenset[str] = frozenset()
    rates: tuple[float, float] | None = None
    measured: int = 0  # the round's tasks that asked for context, and have an outcome
    arms: Arms = Arms()  # of the round: the suspects' test or, while watching, the holdout

    def after_task(self, before: TaskRecord, after: TaskRecord) -> Watch:
        """A task that asked for no context counts only in its turn, so a backfill of failures is no drop."""
        watch, tasks, result = self, max(after.number, self.tasks), after.result
        if after.served is not None:
            arms = watch.arms.counting(self._side(before), before.result, -1).counting(self._side(after), result, 1)
            watch = replace(
                watch, arms=arms, measured=self.measured + self._is_measured(after) - self._is_measured(before)
            )
        if result is None or result is before.result or (after.served is None and after.number < self.newest):
            return replace(watch, tasks=tasks)
        outcomes, successes, newest = self.outcomes + 1, self.successes + result, max(self.newest, after.number)
        if outcomes % BLOCK:
            return replace(watch, tasks=tasks, newest=newest, outcomes=outcomes, successes=successes)
        blocks = self.blocks[1 - _WIDTHS[-1] - _BASELINE :] + bytes([successes])
        return replace(watch, tasks=tasks, newest=newest, outcomes=outcomes, successes=0, blocks=blocks)

    def after_admission(self, item_id: str, time: int) -> Watch:
        return replace(self, newcomers=(*self.newcomers[1 - MOST_NEWCOMERS :], Newcomer(item_id, self.outcomes, time)))

    def after_move(self, fact: GuardMoved, time: int) -> Watch:
        """No example is suspected twice, and no drop raises two alarms."""
        suspects = frozenset(fact.suspects)
        return replace(
            self,
            phase=fact.phase,
            round=self.round + 1,
            began=(self.outcomes, time),
            suspects=suspects,
            rates=fact.rates,
            measured=0,
            arms=Arms(),
            newcomers=tuple(new for new in self.newcomers if new.id not in suspects and fact.phase == "testing"),
            blocks=b"" if self.phase == "watching" else self.blocks,
        )

    def new_examples(self, time: int) -> list[Newcomer]:
        return [n for n in self.newcomers if self.outcomes - n.outcomes < NEW_FOR_OUTCOMES or time - n.time < NEW_FOR]

    def drop(self) -> Drop | None:
        """The clearest fall of the success rate, over spans of 16 to 768 outcomes.

        A short span has had more tries at a fall by chance, so it needs more evidence.
        """
        latest, clearest = [0, *accumulate(reversed(self.blocks))], None
        for width in _WIDTHS:
            if (baseline := min(len(self.blocks) - width, _BASELINE)) < _WIDTHS[0]:
                break
            after, both = latest[width], latest[width + baseline]
            if (both - after) * width > after * baseline:
                ratio = _fit(after, width) + _fit(both - after, baseline) - _fit(both, width + baseline)
                evidence = ratio - math.log(len(self.blocks) / width)
                if clearest is None or evidence > clearest.evidence:
                    clearest = Drop(evidence, width * BLOCK, ((both - after) / baseline / BLOCK, after / width / BLOCK))
        return clearest

    @property
    def has_recovered(self) -> bool:
        """Whether the success rate since the alarm is nearer to what it was before the drop."""
        return self.rates is not None and sum(self.blocks) >= len(self.blocks) * BLOCK * sum(self.rates) / 2

    def _is_measured(self, task: TaskRecord) -> bool:
        return task.served is not None and task.served.round == self.round and task.result is not None

    def _side(self, task: TaskRecord) -> bool | None:
        if task.served is None or task.served.round != self.round:
            return None
        return task.served.holdout if self.phase == "watching" else task.served.withheld


def _fit(successes: int, blocks: int) -> float:
    """The log-likelihood of some outcomes at their own success rate."""
    outcomes = blocks * BLOCK
    if successes in (0, outcomes):
        return 0
    return successes * math.log(successes / outcomes) + (outcomes - successes) * math.log(1 - successes / outcomes)
