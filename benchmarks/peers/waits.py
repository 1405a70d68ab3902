"""Times retrieval, in the same way for Vitto and for each peer."""

import time
from collections.abc import Callable
from statistics import fmean, quantiles

K, WARM_UP, FEWEST = 4, 5, 10


def measure(
    retrieve: Callable[[str, int], list[str]], prompts: dict[str, list[list[str]]], seconds: float
) -> dict[str, dict[str, float]]:
    """For each size of prompt, asks each once, until they or the seconds run out.

    A prompt comes with its right output. `hits` is the share for which that was found first.
    """
    results = {}
    for size, cases in prompts.items():
        for prompt, _ in cases[:WARM_UP]:
            retrieve(prompt, K)
        waits, hits, deadline = [], [], time.monotonic() + seconds
        for prompt, output in cases[WARM_UP:]:
            began = time.perf_counter()
            found = retrieve(prompt, K)
            waits.append(1000 * (time.perf_counter() - began))
            hits.append(found[:1] == [output])
            if len(waits) >= FEWEST and time.monotonic() > deadline:
                break
        cuts = quantiles(waits, n=100, method="inclusive")
        results[size] = {"p50": cuts[49], "p99": cuts[98], "asked": len(waits), "hits": fmean(hits)}
    return results
