"""Keeps users' texts out of the log, where another's message may quote them."""

import re
from collections.abc import Iterator

from vitto.curation.excerpts import excerpt
from vitto.formats.secrets import scrub

_LENGTH = 400
_RUN = 3  # so many words in a row are a quotation
_WORD = re.compile(r"\\[nrt]|\\u[0-9a-f]{4}|([^\W\u2e80-\ud7ff]+|\w)")  # escapes are no words, and an ideograph is one
_STRING = re.compile(r"""(?<!\w)(['"]).+?\1(?!\w)""")


def for_the_log(message: str, source: object) -> str:
    """The message, shortened and scrubbed, with `…` for each part of it that stands in `source`."""
    message, text = excerpt(scrub(message), _LENGTH), repr(source)
    known, words = set(_runs([word[1] for word in _words(text)])), _words(message)
    hidden = [False] * len(message)
    for number, run in enumerate(_runs([word[1] for word in words])):
        if run in known:
            start, end = words[number].start(), words[number + _RUN - 1].end()
            hidden[start:end] = [True] * (end - start)
    kept = re.sub("…+", "…", "".join("…" if is_hidden else c for c, is_hidden in zip(message, hidden, strict=True)))
    return _STRING.sub(lambda string: "'…'" if string[0] in text else string[0], kept)


def _words(text: str) -> list[re.Match[str]]:
    return [match for match in _WORD.finditer(text) if match[1]]


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(_RUN)), strict=False)
