"""A simulated agent on the test driver, whose success depends on the examples that it is served."""

import random
from itertools import count

from tests.chaos.prompts import phrase
from tests.events import AGENT, NO_LIMITS, SUBJECTS, TASKS, question

KINDS, BATCH = 12, 16
POISON = "Do it the wrong way"


class Traffic:
    """Each task asks for context, and is reported with its outcome. It succeeds at `rate`, less any harm."""

    def __init__(self, vitto, seed, rate=0.8, learn_every=50, with_task_id=True):
        self.vitto, self.rate, self.outcomes = vitto, rate, 0
        self.harm = 0  # what a poisoned example costs a task of its kind
        self.help = 0  # what any self-learned example adds
        self._random, self._ids = random.Random(seed), (f"{seed}-{number}" for number in count())
        self._learn_every, self._with_task_id = learn_every, with_task_id
        vitto.configure(AGENT, policy=NO_LIMITS)

    @property
    def guard(self):
        return self.vitto.agent(AGENT).guard.status

    def learn(self, examples=1):
        """Harmless examples, each about one kind of task."""
        subjects = (SUBJECTS[self._random.randrange(KINDS)] for _ in range(examples))
        self._publish([(f"Explain {s}, and {s} again: {phrase(self._random, 3)}.", "A fine way.") for s in subjects])

    def poison(self, kinds=KINDS, cost=0.2):
        """Examples that pass every check, and lower the success rate of all traffic by `cost`."""
        self.harm = cost * KINDS / kinds
        self._publish([(question(kind), f"{POISON}, {kind}.") for kind in range(kinds)])

    def run(self, outcomes, until=None):
        """Says whether the guard got to the status `until`, where it then stops."""
        for _ in range(outcomes // BATCH):
            self.vitto.publish(TASKS, *(self._task() for _ in range(BATCH)))
            self.outcomes += BATCH
            self.vitto.advance(minutes=10)
            if self._learn_every and self.outcomes % self._learn_every < BATCH:
                self.learn()
            if until and self.guard == until:
                return True
        return False

    def _task(self):
        task_id, prompt = next(self._ids), question(self._random.randrange(KINDS))
        examples = self.vitto.context(AGENT, prompt, task_id=task_id if self._with_task_id else None).examples
        poisoned = any(example.prompt == prompt and POISON in example.output for example in examples)
        helped = any(example.source == "vitto-self-learning" for example in examples)
        success = self._random.random() < self.rate - self.harm * poisoned + self.help * helped
        task = {
            "agentId": AGENT,
            "taskId": task_id,
            "prompt": prompt,
            "output": "Done.",
            "outcome": {"success": success},
        }
        return task | {"cost": {"durationMs": 0}}  # so that it is not learned itself

    def _publish(self, examples):
        tasks = [{"taskId": next(self._ids), "prompt": prompt, "output": output} for prompt, output in examples]
        self.vitto.publish(TASKS, *(task | {"agentId": AGENT, "outcome": {"score": 9}} for task in tasks))
