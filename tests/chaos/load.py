"""The load, as a script that depends on nothing but the seed."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import NamedTuple

from tests.chaos import spans
from tests.chaos.checker.sent import DECISIONS, OUTCOMES, SKILLS, TASKS, mark
from tests.chaos.prompts import near_twin, phrase

TASKS_A_STEP = 5
STEPS_AN_AGENT = 18  # a new one comes this often, so some limit is being reached at any moment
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
_WORTHS = [9, 9, 9, 9, 8, 7, 6, 3]  # to the judge
_UNREADABLE = [b"{not json", b"\xff\xfe\x00", b"[]", b'{"agentId": "nobody"}', None]
_EPOCH_MS = 1_700_000_000_000


class Event(NamedTuple):
    topic: str
    value: dict | bytes | None
    key: str  # equal keys keep their order


@dataclass
class Step:
    newcomers: list[str] = field(default_factory=list)  # each must have its policy before this step is sent
    committed: list[Event] = field(default_factory=list)
    aborted: list[Event] = field(default_factory=list)
    calls: list[tuple] = field(default_factory=list)  # a method of `Callers` and its arguments, after the events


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
        self._random, self._serials, self._numbers = Random(f"load {seed}"), count(), count()
        self._agents = deque(maxlen=AGENTS_AT_ONCE)
        self._steps, self._now = defaultdict(Step), 0

    def steps(self, is_over):
        """Once `is_over()`, it plans nothing new, and gives what it has planned."""
        chances = {
            self._plan_abort: 0.2,
            self._plan_lesson: 0.2,
            self._plan_unreadable: 0.1,
            self._plan_decision: 0.2,
            self._plan_skill: 0.05,
            self._plan_trace: 0.3,
            self._plan_posting: 0.2,
            self._plan_review: 0.2,
            self._plan_erasure: 0.05,
            self._plan_deletion: 0.015,
        }
        for self._now in count():
            if is_over():
                break
            self._plan_newcomers()
            for _ in range(TASKS_A_STEP):
                self._plan_task(self._random.choice(self._agents))
            for plan, chance in chances.items():
                if self._chance(chance):
                    plan(self._random.choice(self._agents))
            if self._now % (4 * STEPS_AN_AGENT) == 2 * STEPS_AN_AGENT:
                self._call(0, "replay", self._random.choice(self._agents).id)
            yield self._steps.pop(self._now)
        yield from (step for _, step in sorted(self._steps.items()))

    def _plan_newcomers(self):
        for _ in range(len(POLICIES) if self._now == 0 else self._now % STEPS_AN_AGENT == 0):
            name, _ = agent_policy(next(self._numbers))
            self._steps[self._now].newcomers.append(name)
            self._agents.append(_Agent(name, self._random.choice(_SCOPES)))

    def _plan_task(self, agent):
        task = self._task(agent)
        if agent.tasks and self._chance(0.3):
            # Mostly a recent one, so that both are on their way to the gate together.
            model = self._random.choice(agent.tasks[-3:] if self._chance(0.7) else agent.tasks)
            task |= {name: model[name] for name in ("scope", "prompt", "output")}
            if self._chance(0.7):
                task["prompt"] = near_twin(self._random, model["prompt"])
        agent.tasks.append(task)
        if self._chance(0.04):
            self._call(0, "ask_for_context", {name: task[name] for name in ("agentId", "taskId", "scope", "prompt")})
        self._plan_life(task, corrected=self._chance(0.03))

    def _plan_life(self, task, corrected, quoting=""):
        """A task's attempts, repeats and outcomes."""
        start = self._random.randrange(1, 10) if self._chance(0.1) else 0  # leaves time for an outcome to come first
        if self._chance(0.03):
            self._send(0, TASKS, task | {"status": "timeout", "outcome": None})
        self._send(start, TASKS, task, key=task["taskId"])
        if self._chance(0.1):
            self._send(start + self._delay(), TASKS, task)
        if self._chance(0.05):  # under the same key, since only within a partition is one payload the first
            changed = task | {"prompt": phrase(self._random), "outcome": _SUCCESS | {"score": 10}}
            self._send(start + self._delay(), TASKS, changed, key=task["taskId"])
        outcomes = self._random.choices(_REPORTS, k=self._random.choice([0, 0, 0, 0, 0, 1, 1, 2]))
        if corrected:
            outcomes = [_FAILURE | {"correction": f"{phrase(self._random, 4)} {quoting}".strip()}]
        elif self._chance(0.08):  # so late that the task has been judged, whatever faults came between
            self._send(self._random.randrange(50, 150), OUTCOMES, self._report(task, _FAILURE, later=5))
        for later, outcome in enumerate(outcomes, 1):
            self._repeat(0 if start else self._delay(), OUTCOMES, self._report(task, outcome, later))

    def _plan_abort(self, agent):
        """Two tasks that never count, a failure that must retire nothing, and a task that is sent again."""
        tasks, step = [self._task(agent) for _ in range(3)], self._steps[self._now]
        step.aborted += [Event(TASKS, task, task["taskId"]) for task in tasks]
        self._send(1, TASKS, tasks[0] | {"prompt": phrase(self._random)}, key=tasks[0]["taskId"])
        if agent.tasks:
            failure = self._report(self._random.choice(agent.tasks), _FAILURE, later=9)
            step.aborted.append(Event(OUTCOMES, failure, agent.id))

    def _plan_lesson(self, agent):
        rule = {"instruction": phrase(self._random), "type": "knowledge", "scope": self._random.choice(agent.scopes)}
        lesson = {"agentId": agent.id} | (rule if self._chance(0.15) else self._example(agent))
        self._call(0, "teach", lesson)
        if self._chance(0.2):
            self._call(self._delay(), "teach", lesson)

    def _plan_unreadable(self, _):
        self._send(0, self._random.choice([TASKS, OUTCOMES, DECISIONS, SKILLS]), self._random.choice(_UNREADABLE))

    def _plan_decision(self, agent, subject=None, quoting=""):
        decision = self._event(agent, "decisionId") | {"scope": self._random.choice(agent.scopes), "subject": subject}
        texts = {"question": f"{phrase(self._random)} {quoting}".strip(), "chosen": phrase(self._random, 2)}
        self._repeat(0, DECISIONS, decision | texts | {"confidence": self._random.choice([0.5, 0.95, 0.95])})
        for later in range(1, self._random.choice([1, 2, 2, 3])):
            outcome = self._random.choice([_SUCCESS, _SUCCESS, _FAILURE])
            self._repeat(self._delay(), OUTCOMES, self._report(decision, outcome, later))

    def _plan_skill(self, agent):
        """Its versions come in any order."""
        skill = self._event(agent, "skillId") | {"name": phrase(self._random, 2), "tags": ["billing"]}
        for later in range(self._random.randint(1, 3)):
            version = {"content": phrase(self._random), "time": skill["time"] + later}
            self._repeat(self._delay(), SKILLS, skill | version)

    def _plan_trace(self, agent):
        task = self._task(agent) | {"taskId": self._random.randbytes(16).hex()}
        self._call(0, "export", task, spans.exports(self._random, task))

    def _plan_posting(self, agent):
        self._call(0, "post", self._task(agent))

    def _plan_review(self, agent):
        self._call(0, "review", agent.id, self._random.choice(["approve", "approve", "reject"]))

    def _plan_erasure(self, agent):
        """Of a task or of a person, at any moment of their events' lives."""
        its_mark = mark(next(self._serials))
        subject = f"person-{its_mark[2:-2]}" if self._chance(0.6) else None
        for _ in range(3 if subject else 1):
            task = self._marked(self._task(agent), its_mark) | {"subject": subject}
            self._plan_life(task, corrected=self._chance(0.2), quoting=its_mark)
        if subject:
            self._plan_decision(agent, subject, its_mark)
        request = {"subject": subject} if subject else {name: task[name] for name in ("agentId", "taskId", "scope")}
        self._call(self._delay(), "erase", request, agent.id, its_mark)

    def _plan_deletion(self, _):
        serial = next(self._serials)
        agent = _Agent(f"passing-{serial}", [None])
        for _ in range(5):
            self._send(0, TASKS, self._marked(self._task(agent), mark(serial)))
        self._call(self._delay(), "delete", agent.id, mark(serial))

    def _event(self, agent, id_field):
        serial = next(self._serials)
        return {id_field: f"{id_field[:-2]}-{serial}", "agentId": agent.id, "time": _EPOCH_MS + 10 * serial}

    def _task(self, agent):
        return self._event(agent, "taskId") | self._example(agent) | {"outcome": self._random.choice(_OWN_OUTCOMES)}

    def _marked(self, task, its_mark):
        return task | {name: f"{task[name]} {its_mark}" for name in ("prompt", "output")}

    def _example(self, agent):
        output = f"{phrase(self._random, 4)} worth {self._random.choice(_WORTHS)}"
        about = {"scope": self._random.choice(agent.scopes), "topic": self._random.choice(_TOPICS)}
        return {"prompt": phrase(self._random), "output": output} | about

    def _report(self, event, outcome, later):
        about = {name: event[name] for name in ("taskId", "decisionId", "agentId", "scope") if name in event}
        return about | outcome | {"time": event["time"] + later}

    def _repeat(self, delay, topic, value):
        """Sends it once, and now and then again."""
        self._send(delay, topic, value)
        if self._chance(0.15):
            self._send(self._delay(), topic, value)

    def _send(self, delay, topic, value, key=None):
        self._steps[self._now + delay].committed.append(Event(topic, value, key or str(self._random.random())))

    def _call(self, delay, *call):
        self._steps[self._now + delay].calls.append(call)

    def _delay(self):
        """In steps: at once, soon, or after the next fault or two."""
        return self._random.randrange(self._random.choice([2, 15, 100]))

    def _chance(self, probability):
        return self._random.random() < probability
