"""Tells what a prompt itself says from the text that it shares with others.

An embedding of two unrelated tasks behind one long preamble is all preamble, so they look the same.
"""

import re
from collections.abc import Callable

MIN_SHARED = 80
"""Fewer shared characters than this are a turn of phrase, and don't drown the rest."""

# A sentence, or as much of a long one as fits in 100 characters.
_PIECE = re.compile(r"\S.{0,100}?(?:[.!?:](?=\s)|[。！？：]|$)|\S.{0,100}(?=\s)|\S{1,100}", re.MULTILINE)


def pieces(text: str) -> list[str]:
    return [piece.rstrip() for piece in _PIECE.findall(text)]


def own_part(text: str, is_common: Callable[[str], bool], least: int = MIN_SHARED) -> str:
    """`text` without its common pieces, if those add up to a preamble. It may be empty."""
    if len(text) < least:
        return text
    found = pieces(text)
    own = [piece for piece in found if not is_common(piece)]
    shared = sum(map(len, found)) - sum(map(len, own))
    return " ".join(own) if shared >= least else text


def own_parts(first: str, second: str, least: int = MIN_SHARED) -> tuple[str, str]:
    is_common = set(pieces(first)).intersection(pieces(second)).__contains__
    return own_part(first, is_common, least), own_part(second, is_common, least)


def least_holders(prompts: int) -> int:
    """How many prompts must share a piece to make it boilerplate: two in a small corpus, five in a large one."""
    return max(2, min(5, prompts // 2))
