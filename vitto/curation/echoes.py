"""Whether an output says again what an example says."""

import re
from collections import Counter
from itertools import pairwise

_TOKEN = re.compile(r"\w+|[^\w\s]")
_WORD = re.compile(r"[^\W\u2e80-\ud7ff]+|\w")  # an ideograph is a word
_COPIED = 0.8
_LEAST_QUOTED = 8  # a shorter answer, such as a label, may be part of any other


def is_repeat(output: str, other: str) -> bool:
    """Only spacing, letter case and a closing full stop may differ: one sign can be the whole fix."""
    first, second = (_TOKEN.findall(text.casefold().rstrip().removesuffix(".")) for text in (output, other))
    return first == second


def is_echo(output: str, served: str) -> bool:
    """Whether it is the served output with little changed, or with some words around it."""
    ours, theirs = (_WORD.findall(text.casefold()) for text in (output, served))
    if min(len(ours), len(theirs)) < _LEAST_QUOTED:
        return ours == theirs and (bool(ours) or is_repeat(output, served))
    shared = (Counter(pairwise(ours)) & Counter(pairwise(theirs))).total()
    return shared >= _COPIED * (min(len(ours), len(theirs)) - 1) and 2 * shared >= max(len(ours), len(theirs)) - 1
