"""The duplicate check: whether two prompts that an index finds close are the same task."""

from typing import NamedTuple

from vitto.curation.excerpts import OMISSION
from vitto.curation.preamble import own_parts

LONG_PREAMBLE = 300
"""Shared text of this length is a preamble. A shorter one may be part of the task."""

_AFTERTHOUGHT = 40  # as long as "Thanks a lot, and please be brief."
_REWORDING = 0.12  # one reworded sentence scores about this much lower alone than within its story


class Comparison(NamedTuple):
    """The prompts are twins if the cosine of these two texts is above `threshold`."""

    first: str
    second: str
    threshold: float


def compare(first: str, second: str, threshold: float) -> bool | Comparison:
    """Decides from the texts where it can, and otherwise says what to embed."""
    if first == second:
        return True
    whole = OMISSION.sub("", first).strip(), OMISSION.sub("", second).strip()
    if whole[0] == whole[1]:
        return not OMISSION.search(first)  # two excerpts that differ where we can't see
    own = own_parts(*whole)
    if own == whole:
        return Comparison(*own, threshold)
    long_preamble = len(whole[0]) - len(own[0]) >= LONG_PREAMBLE
    if not all(own):
        return not long_preamble or max(map(len, own)) < _AFTERTHOUGHT
    return Comparison(*own, threshold if long_preamble else threshold - _REWORDING)
