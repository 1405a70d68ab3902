"""The caps: at most 30% of the active examples are self-learned, and at most 20% are on one topic."""

import math
import sys

UNLIMITED = sys.maxsize
_ROUNDING = 1e-9  # 0.3 * 10 must be 3


def room(part: int, whole: int, share: float, allowance: int) -> int:
    """How many examples may join both `part` and `whole`."""
    if share >= 1:
        return UNLIMITED
    by_share = math.floor((share * whole - part) / (1 - share) + _ROUNDING)
    return max(by_share, allowance - part, 0)


def exceeded(part: int, whole: int, share: float, allowance: int) -> bool:
    return part > max(share * whole + _ROUNDING, allowance)


def needed(part: int, whole: int, share: float) -> int | None:
    """How many examples must join `whole` alone to make room for one in `part`. None: no number will."""
    return max(math.ceil((part + 1) / share - _ROUNDING) - whole - 1, 0) if share > 0 else None
