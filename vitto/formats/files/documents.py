"""A Markdown document or a SKILL.md as statements, each small enough to be served."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from vitto.curation.tokens import estimate
from vitto.formats.files.markdown import Block, blocks

SECTION_TOKENS = 600
SKILL_TOKENS = 2000
"""Half of a procedure could mislead, so a skill stays whole up to half of the default context."""

_EXPORTED_LIST = re.compile(r"What the team has taught .*, and what has worked for it\.")
_LONGEST_HEADING = 200
_BREAKS = r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )", r"(?<=.)"


class Statement(NamedTuple):
    line: int
    content: str


def statements(fields: dict[str, Any], body: str) -> list[Statement]:
    """A part of a document opens with the headings above it. A skill opens with its description."""
    name, description, title = (str(fields.get(key, "")).strip() for key in ("name", "description", "title"))
    if _EXPORTED_LIST.match(description):
        return list(_list_entries(body))
    if not (outline := blocks(body)):
        return []
    if not (name and description):
        return list(_split(outline, [title] if title else []))
    if estimate(body) <= SKILL_TOKENS:
        parts = dict.fromkeys([description, body.lstrip("\n").rstrip()])
        return [Statement(outline[0].line, "\n".join(parts))]
    return list(_split(outline, [f"{name}: {description}"]))


def _list_entries(body: str) -> Iterator[Statement]:
    """Undoes the list in which `vitto export` writes an agent's knowledge."""
    line = 1
    for entry in re.split(r"(?m)^- ", body):
        if entry.strip():
            yield Statement(line, entry.replace("\n  ", "\n").strip())
        line += entry.count("\n")


def _split(part: list[Block], trail: list[str]) -> Iterator[Statement]:
    """Cuts at the highest headings first, and between paragraphs only where there are none."""
    if _size(part) <= SECTION_TOKENS:
        yield _statement(part, trail)
        return
    levels = [block.level for block in part[1:] if block.level]
    if part[0].level and all(level > part[0].level for level in levels):
        if len(part) > 1:
            yield from _split(part[1:], [*trail, part[0].title])
            return
    elif levels:
        starts = [0, *(n for n, block in enumerate(part) if n and block.level == min(levels)), len(part)]
        for group in _packed(part[start:end] for start, end in pairwise(starts)):
            yield from _split(group, trail)
        return
    pieces = ([piece] for block in part for piece in _within_size(block, _BREAKS))
    yield from (_statement(group, trail) for group in _packed(pieces) if any(b.text.strip() for b in group))


def _within_size(block: Block, breaks: tuple[str, ...]) -> Iterator[Block]:
    """A block that is too long is cut between lines, or else sentences, words or letters."""
    if _size([block]) <= SECTION_TOKENS:
        yield block
        return
    line = block.line
    for text in filter(None, re.split(breaks[0], block.text)):
        yield from _within_size(Block(line, text), breaks[1:])
        line += text.count("\n")


def _packed(pieces: Iterable[list[Block]]) -> Iterator[list[Block]]:
    """Joins neighbours while they fit, since a context holds only a few statements."""
    group, size = list[Block](), 0
    for piece in pieces:
        if group and size + _size(piece) > SECTION_TOKENS:
            yield group
            group, size = [], 0
        group += piece
        size += _size(piece)
    yield group


def _size(part: list[Block]) -> int:
    return sum(estimate(block.text) for block in part)


def _statement(part: list[Block], trail: list[str]) -> Statement:
    above = " > ".join(heading[:_LONGEST_HEADING] for heading in trail)
    return Statement(part[0].line, f"{above}\n{''.join(block.text for block in part)}".strip())
