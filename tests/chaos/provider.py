"""The script of a model that now and then fails, hangs or talks nonsense, and that can be made to do nothing else."""

import json
import time
from collections import Counter
from random import Random

from tests.chaos.checker.sent import marks, worth
from tests.model_server import Failure, Reply, grades, replying

TIMEOUT_SECONDS = 4
MOODS = ("fails", "hangs", "talks nonsense")

_BY_CHANCE = {"fails": 0.015, "hangs": 0.015, "talks nonsense": 0.05, "answers": 0.92}
_FAILURES = [Failure(500), Failure(503), Failure(429), Failure(None)]
_NONSENSE = ["", "Ten out of ten!", '{"correctness": 10', grades(42), "[]", grades(10) + grades(1)]


class Provider:
    """It bills each reply at its limit, and quotes the marks that it is shown, which an erasure must then reach."""

    def __init__(self, seed):
        self.mood = None  # None leaves it to chance
        self.calls, self.did = [], Counter()
        self._random = Random(f"model {seed}")
        self._answer = replying(
            grades=lambda call: grades(worth(call.text), reason=f"It speaks of {_quoted(call)}."),
            questions=lambda call: json.dumps({"questions": [f"What about {_quoted(call)}?"]}),
        )

    def __call__(self, call):
        (mood,) = [self.mood] if self.mood else self._random.choices(list(_BY_CHANCE), _BY_CHANCE.values())
        self.calls.append((time.time(), call))
        self.did[mood] += 1
        if mood == "fails":
            return self._random.choice(_FAILURES)
        time.sleep(TIMEOUT_SECONDS + 1 if mood == "hangs" else self._random.uniform(0, 0.3))
        content = self._random.choice(_NONSENSE) if mood == "talks nonsense" else self._answer(call)
        return Reply(content, tokens=call.body["max_tokens"])


def _quoted(call):
    return " ".join(sorted(marks(call.text))) or "nobody"
