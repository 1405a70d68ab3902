"""Which examples best cover an agent's traffic: greedy facility location.

An example covers a task as far as their prompts are alike, and most of all if their outputs are alike too.
So the winners are typical of a kind of task that is common, and that no example answers yet.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Columns = NDArray[np.intp]

RELEVANCE_FLOOR = 0.35
"""The least cosine between a prompt and an example that is served for it."""

CLEARLY_BETTER = 1.5
WORDING_BITS = 1024

_PROMPT_ALONE = 0.25  # what an example with quite another output is worth
_GRAIN = 0.25  # gains that differ by less than this much of a task are a tie
_END_WORDS = 64
_WEAKEST_TRIED = 3
_WORD = re.compile(r"\w+")


def wording(output: str) -> Flags:
    """The words and pairs of words at an output's two ends, hashed. It costs no embedding."""
    words = _WORD.findall(output.casefold())
    words = ["", *words[:_END_WORDS], *words[_END_WORDS:][-_END_WORDS:]]
    bits = np.zeros(WORDING_BITS, dtype=bool)
    bits[[crc32(gram.encode()) % WORDING_BITS for gram in [*words[1:], *map(" ".join, pairwise(words))] or [""]]] = True
    return bits


class Coverage:
    """Over some items, of which the first stand for the traffic: those have `repeats`. An item goes by its position."""

    def __init__(self, prompts: Floats, wordings: Flags, repeats: Floats, served: Flags, quality: Floats) -> None:
        tasks, weights = (
            len(repeats),
            np.log2(2 + repeats),
        )  # damped, since all repeats are counted, and the pool is a sample
        rarity = np.log((len(wordings) + 1) / (wordings.sum(axis=0, dtype=np.float32) + 0.5))
        outputs = wordings * rarity
        outputs /= np.linalg.norm(outputs, axis=1, keepdims=True)
        near = np.maximum(prompts @ prompts[:tasks].T - RELEVANCE_FLOOR, 0) / (1 - RELEVANCE_FLOOR)
        self._covers: Floats = weights * near * (_PROMPT_ALONE + (1 - _PROMPT_ALONE) * (outputs @ outputs[:tasks].T))
        self._served, self._quality = served.copy(), quality

    def best_first(self, candidates: Columns, tiers: NDArray[np.int_]) -> Iterator[int]:
        """Each adds most to those before it, within the highest tier. Of two that tie, the earlier is first."""
        covers, covered, left = self._covers[candidates], self._covered(self._served), np.ones(len(candidates), bool)
        while left.any():
            gains = np.round(np.maximum(covers - covered, 0).sum(axis=1) / _GRAIN) + 0.5
            best = int(np.argmax(gains * self._quality[candidates] * (left & (tiers == tiers[left].max()))))
            covered, left[best] = np.maximum(covered, covers[best]), False
            yield int(candidates[best])

    def swaps(
        self, candidates: Columns, examples: Columns, crowded: list[Flags], allowed: Callable[[int], Flags]
    ) -> Iterator[tuple[int, int]]:
        """Pairs of a candidate and the weak example that it is clearly better than, each given those before.

        `crowded` marks the examples of each full topic, and `allowed` the candidates that may replace an example.
        """
        covers, left, kept = self._covers[candidates], np.ones(len(candidates), bool), np.ones(len(examples), bool)
        while left.any() and kept.any():
            worth = self._losses()[examples] * self._quality[examples]
            order = np.argsort(worth, kind="stable")
            order = order[kept[order]]
            for weak in [*order[:_WEAKEST_TRIED], *(first for topic in crowded for first in order[topic[order]][:1])]:
                others = self._served.copy()
                others[examples[weak]] = False
                gains = np.maximum(covers - self._covered(others), 0).sum(axis=1) * self._quality[candidates]
                best = int(np.argmax(gains := gains * (left & allowed(int(examples[weak])))))
                if gains[best] > CLEARLY_BETTER * max(worth[weak], _GRAIN * self._quality[examples[weak]]):
                    others[candidates[best]] = True
                    self._served, left[best], kept[weak] = others, False, False
                    yield int(candidates[best]), int(examples[weak])
                    break
            else:
                return

    def _covered(self, served: Flags) -> Floats:
        return self._covers[served].max(axis=0, initial=0)

    def _losses(self) -> NDArray[np.float64]:
        """What each item alone covers."""
        columns = np.flatnonzero(self._served)
        covers = self._covers[columns]
        owners, best = covers.argmax(axis=0), covers.max(axis=0)
        covers[owners, np.arange(len(owners))] = 0
        return np.bincount(columns[owners], best - covers.max(axis=0), len(self._served)).astype(float)
