"""Whether scrubbing and parsing stay linear: the time for 400 KB of hostile text, over that for 40 KB."""

import json
import random
import time

from tests.unit.test_secrets import PIECES
from vitto.formats import events
from vitto.schemas.keys import Keyring

PATTERNS, SMALL = 300, 40_000


def seconds(text: str) -> float:
    raw, times = json.dumps({"taskId": "t", "agentId": "a", "prompt": "Hi", "output": text}).encode(), []
    for _ in range(2):
        began = time.process_time()
        events.read(Keyring(b"k"), "task.completed", 0, 0, 0, raw)
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    """Each pattern is a few pieces of secrets, cut off anywhere, and repeated."""
    draw, results = random.Random(1), []
    for _ in range(PATTERNS):
        pattern = "".join(piece[: draw.randint(1, 40)] for piece in draw.choices(PIECES, k=draw.randint(1, 3))) or " "
        small = pattern * (SMALL // len(json.dumps(pattern)[1:-1]))
        large = seconds(small * 10)
        results.append((large / seconds(small), large, pattern))
    ratios = sorted(ratio for ratio, _, _ in results)
    print(f"Ten times the text takes {ratios[PATTERNS // 2]:.1f} times as long at the median.")
    for name, column in (("ratio", 0), ("time", 1)):
        ratio, large, pattern = max(results, key=lambda result: result[column])
        print(f"The worst {name}: {ratio:.1f} times, {large * 1000:.0f} ms, for {pattern!r}")


if __name__ == "__main__":
    main()
