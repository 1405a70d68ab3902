"""What a rule is, and the pieces that rules of every kind share.

To stay linear in time, a pattern never fails after an unbounded run that could hold its own start again.
It takes the whole run, and its `locate` function turns it down.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

SECRET, EMAIL, CARD, PHONE = "[SECRET]", "[EMAIL]", "[CARD]", "[PHONE]"

Match = re.Match[str]
Span = tuple[int, int] | None


def _value(match: Match) -> Span:
    return match.span("value" if "value" in match.re.groupindex else 0)


class Rule(NamedTuple):
    """A `pattern`, and `locate`, which says what part of a match to replace, if any.

    The pattern runs only on a text in whose UTF-8 bytes Hyperscan finds `cue`. Keep a cue short and free of
    lookarounds, and make sure that every text with a secret of this kind holds it.
    """

    placeholder: str
    cue: str
    pattern: str
    locate: Callable[[Match], Span] = _value


def secret_rule(lead: str, cue: str, rest: str, locate: Callable[[Match], Span] = _value) -> Rule:
    """Make a rule whose cue is a part of its pattern, so that the two cannot drift apart."""
    return Rule(SECRET, cue, lead + cue + rest, locate)


def regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


def before(match: Match, length: int = 40) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


# The start of a word. The last character of an escape such as \n, \u4e2d or %20 is not part of the word.
START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt0])|(?<=\\u[0-9a-fA-F]{4})|(?<=\\x00)|(?<=%[0-9A-F]{2}))"
_WORDS = re.compile(r"(?:(?>[A-Z]?[a-z]{2,15}(?:[A-Z][a-z]{2,15})*|[a-z]?\d{1,4}|[a-z])(?:[_.-]++|$))++")


def is_random(text: str) -> bool:
    """Tell a generated string from words, slugs and identifiers."""
    return len(text) > 100 or not _WORDS.fullmatch(text)
