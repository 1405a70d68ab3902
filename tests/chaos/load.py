"""The load, as an endless script that depends on nothing but the seed."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import NamedTuple

from tests.chaos.checker.sent import OUTCOMES, TASKS
from tests.chaos.prompts import near_twin, phrase

STEP_SECONDS = 0.1
TASKS_A_STEP = 6
STEPS_AN_AGENT = 15  # a new one comes this often, so some limit is being reached at any moment
AGENTS_AT_ONCE = 10

_NO_RATE = {"perHour": 10**6, "perDay": 10**6}
_NO_CAPS = {"maxSelfLearnedShare": 1, "maxTopicShare": 1}
POLICIES = {
    "default": {},
    "share": _NO_RATE | {"starterAllowance": 2, "maxSelfLearnedShare": 0.5, "maxTopicShare": 1},
    "hourly": {"perHour": 4},
    "free": _NO_RATE | _NO_CAPS,
    "pool": {"perHour": 8, "poolSize": 5},
    "topic": _NO_RATE | {"starterAllowance": 2, "maxSelfLearnedShare": 1, "maxTopicShare": 0.4},
    "daily": _NO_CAPS | {"perHour": 100, "perDay": 15},
}

_SCOPES = ([None], [None], ["north", "south", "north", "south", None])
_TOPICS = ["billing", "billing", "Billing", "travel", "legal", None]
_FAILURE, _SUCCESS = {"success": False}, {"success": True}
_GOOD = [_SUCCESS, _SUCCESS | {"score": 9}, {"score": 7}, {"score": 8}, {"score": 10}]
_OWN_OUTCOMES = [*_GOOD, *_GOOD, {"score": 5}, {"score": 6.5}, {"score": 3}, _FAILURE | {"score": 9}, _FAILURE, None]
_REPORTS = [_FAILURE, _FAILURE, _SUCCESS, _SUCCESS | {"score": 9}, _SUCCESS | {"score": 6}]
_UNREADABLE = [b"{not json", b"\xff\xfe\x00", b"[]", b'{"agentId": "nobody"}', None]
_EPOCH_MS = 1_700_000_000_000


class Event(NamedTuple):
    topic: str
    value: dict | bytes | None
    key: str  # equal keys keep their order


@dataclass
class Step:
    newcomer: str | None = None  # it must have its policy before this step is sent
    committed: list[Event] = field(default_factory=list)
    aborted: list[Event] = field(default_factory=list)
    lessons: list[dict] = field(default_factory=list)


@dataclass
class _Agent:
    id: str
    scopes: list[str | None]
    tasks: list[dict] = field(default_factory=list)


def agent_policy(number):
    """The id and the policy of the agent that is the `number`th to appear."""
    name = list(POLICIES)[number % len(POLICIES)]
    return f"{name}-{number}", POLICIES[name]


class Load:
    def __init__(self, seed):
        self._random, self._serials = Random(f"load {seed}"), count()
        self._agents = deque(maxlen=AGENTS_AT_ONCE)
        self._steps, self._now = defaultdict(Step), 0

    def __iter__(self):
        for self._now in count():
            step = self._steps[self._now]
            if self._now % STEPS_AN_AGENT == 0:
                step.newcomer, _ = agent_policy(self._now // STEPS_AN_AGENT)
                self._agents.append(_Agent(step.newcomer, self._random.choice(_SCOPES)))
            for _ in range(TASKS_A_STEP):
                self._plan_task(self._random.choice(self._agents))
            if self._chance(0.2):
                self._plan_abort(step)
            if self._chance(0.2):
                self._plan_lesson(self._random.choice(self._agents))
            if self._chance(0.1):
                self._send(0, self._random.choice([TASKS, OUTCOMES]), self._random.choice(_UNREADABLE))
            yield self._steps.pop(self._now)

    def _plan_task(self, agent):
        task = self._task(agent)
        if agent.tasks and self._chance(0.3):
            # Mostly a recent one, so that both are on their way to the gate together.
            model = self._random.choice(agent.tasks[-3:] if self._chance(0.7) else agent.tasks)
            task |= {name: model[name] for name in ("scope", "prompt", "output")}
            if self._chance(0.7):
                task["prompt"] = near_twin(self._random, model["prompt"])
        agent.tasks.append(task)

        start = self._random.randrange(1, 20) if self._chance(0.1) else 0  # leaves time for an outcome to come first
        if self._chance(0.03):
            self._send(0, TASKS, task | {"status": "timeout", "outcome": None})
        self._send(start, TASKS, task, key=task["taskId"])
        if self._chance(0.1):
            self._send(start + self._delay(), TASKS, task)
        if self._chance(0.05):  # under the same key, since only within a partition is one payload the first
            changed = task | {"prompt": phrase(self._random), "outcome": _SUCCESS | {"score": 10}}
            self._send(start + self._delay(), TASKS, changed, key=task["taskId"])
        for number in range(self._random.choice([0, 0, 0, 0, 0, 1, 1, 2])):
            report = self._report(task, self._random.choice(_REPORTS), later=1 + number)
            self._send(0 if start else self._delay(), OUTCOMES, report)
            if self._chance(0.15):
                self._send(self._delay(), OUTCOMES, report)

    def _plan_abort(self, step):
        """Two tasks that never count, a failure that must retire nothing, and a task that is sent again."""
        agent = self._random.choice(self._agents)
        tasks = [self._task(agent) for _ in range(3)]
        step.aborted += [Event(TASKS, task, task["taskId"]) for task in tasks]
        self._send(1, TASKS, tasks[0] | {"prompt": phrase(self._random)}, key=tasks[0]["taskId"])
        if agent.tasks:
            failure = self._report(self._random.choice(agent.tasks), _FAILURE, later=9)
            step.aborted.append(Event(OUTCOMES, failure, agent.id))

    def _plan_lesson(self, agent):
        lesson = {"agentId": agent.id, **self._example(agent)}
        self._steps[self._now].lessons.append(lesson)
        if self._chance(0.2):
            self._steps[self._now + self._delay()].lessons.append(lesson)

    def _task(self, agent):
        serial = next(self._serials)
        about = {"taskId": f"task-{serial}", "agentId": agent.id, "time": _EPOCH_MS + 10 * serial}
        return about | self._example(agent) | {"outcome": self._random.choice(_OWN_OUTCOMES)}

    def _example(self, agent):
        texts = {"prompt": phrase(self._random), "output": phrase(self._random, 5)}
        return texts | {"scope": self._random.choice(agent.scopes), "topic": self._random.choice(_TOPICS)}

    def _report(self, task, outcome, later):
        return {name: task[name] for name in ("taskId", "agentId", "scope")} | outcome | {"time": task["time"] + later}

    def _send(self, delay, topic, value, key=None):
        self._steps[self._now + delay].committed.append(Event(topic, value, key or str(self._random.random())))

    def _delay(self):
        """In steps: at once, soon, or after the next fault or two."""
        return self._random.randrange(self._random.choice([2, 30, 250]))

    def _chance(self, probability):
        return self._random.random() < probability
