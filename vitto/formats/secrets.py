"""Replaces keys, passwords, e-mail addresses, card and phone numbers in a text.

One Hyperscan pass names the rules whose cue occurs, and only those run as Python patterns.
"""

import re
import threading
from functools import cache

import hyperscan

from vitto.formats.secret_patterns import CARD, EMAIL, PHONE, RULES, SECRET, Rule

__all__ = ["PLACEHOLDERS", "scrub"]

PLACEHOLDERS = (SECRET, EMAIL, CARD, PHONE)

# A replacement can uncover a secret glued to it. The cap keeps a long chain of those linear in time.
_MAX_PASSES = 8

_compiling = threading.Lock()
_thread = threading.local()


def scrub(text: str) -> str:
    """Return `text` with each secret replaced by one of `PLACEHOLDERS`, or `text` itself if it has none.

    Idempotent, linear in the length of the text and safe to call from several threads. A text that keeps
    uncovering new secrets pass after pass becomes a single `[SECRET]`. `text` must hold no lone surrogate.
    """
    passes = 0
    while cued := _cued_rules(text):
        before = text
        for index in sorted(cued):
            text = _apply(RULES[index], _pattern(index), text)
        if text is before:
            break
        passes += 1
        if passes == _MAX_PASSES:
            return SECRET
    return text


def _cued_rules(text: str) -> list[int]:
    try:
        scan, scratch = _thread.scanner
    except AttributeError:
        with _compiling:
            cues = _cues()
            scan, scratch = _thread.scanner = cues.scan, hyperscan.Scratch(cues)
    cued: list[int] = []
    # Positional, because the binding takes half a microsecond to parse a keyword.
    scan(text.encode(), _note, 0, cued, scratch)
    return cued


def _note(index: int, start: int, end: int, flags: int, cued: list[int]) -> None:
    cued.append(index)


def _apply(rule: Rule, pattern: re.Pattern[str], text: str) -> str:
    pieces: list[str] = []
    done = 0
    for match in pattern.finditer(text):
        span = rule.locate(match)
        if span and span[0] >= done and text[span[0] : span[1]] not in PLACEHOLDERS:
            pieces += text[done : span[0]], rule.placeholder
            done = span[1]
    return "".join([*pieces, text[done:]]) if pieces else text


@cache
def _cues() -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(
        expressions=[rule.cue.encode() for rule in RULES],
        ids=list(range(len(RULES))),
        flags=hyperscan.HS_FLAG_SINGLEMATCH,
    )
    return database


@cache
def _pattern(index: int) -> re.Pattern[str]:
    # ASCII gives \w, \d and case the meaning they have in Hyperscan, and makes CJK text a word boundary.
    return re.compile(RULES[index].pattern, re.ASCII)
