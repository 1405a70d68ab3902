"""Seeded runs on the test driver: how soon the guard withdraws harmful examples, and how often harmless ones."""

import argparse
import random
from statistics import fmean, median

from tests.traffic import BATCH, KINDS, Traffic
from vitto.testing import Driver

SOON, LONG = 800, 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harmful", type=int, default=200, help="runs with harmful examples")
    parser.add_argument("--harmless", type=int, default=40, help="runs without; in every second, traffic gets harder")
    parser.add_argument("--first-seed", type=int, default=1)
    options = parser.parse_args()

    if took := [_harmful(options.first_seed + run) for run in range(options.harmful)]:
        soon = sum(outcomes <= SOON for outcomes in took)
        print(
            f"harmful: withdrawn within {SOON} outcomes in {soon} of {len(took)} runs; median {median(took):g}",
            flush=True,
        )
    runs = [_harmless(options.first_seed + run, harder=bool(run % 2)) for run in range(options.harmless)]
    for name, some in [("steady", runs[::2]), ("harder", runs[1::2])] if runs[1:] else []:
        withdrawn, paused = sum(wrong for wrong, _ in some), fmean(share for _, share in some)
        print(f"harmless, {name}: withdrawn in {withdrawn} of {len(some)} runs; paused {paused:.0%} of the time")


def _harmful(seed: int) -> float:
    """They cost 20 points, spread over a third, half or all of the traffic, after 200 to 600 ordinary outcomes."""
    rng = random.Random(seed)
    with Driver() as vitto:
        traffic = Traffic(vitto, seed, rate=rng.uniform(0.6, 0.9))
        traffic.learn(10)
        traffic.run(rng.randrange(200, 600))
        while traffic.guard == "testing":  # a false alarm, during which nothing is learned
            traffic.run(BATCH)
        traffic.poison(KINDS // rng.choice([1, 2, 3]))
        began = traffic.outcomes
        return traffic.outcomes - began if traffic.run(2 * SOON, until="halted") else float("inf")


def _harmless(seed: int, harder: bool) -> tuple[bool, float]:
    """A new example comes every 50 outcomes. Harder traffic loses 20 points at once, and 15 more later."""
    rng, paused = random.Random(seed), 0
    with Driver() as vitto:
        traffic = Traffic(vitto, seed, rate=rng.uniform(0.6, 0.9))
        traffic.learn(10)
        falls = {rng.randrange(20, 300): 0.2, rng.randrange(300, 600): 0.15} if harder else {}
        for step in range(LONG // BATCH):
            traffic.rate -= falls.get(step, 0)
            traffic.run(BATCH)
            if (status := traffic.guard) == "halted":
                break
            paused += BATCH * (status == "testing")
        return status == "halted", paused / traffic.outcomes


if __name__ == "__main__":
    main()
