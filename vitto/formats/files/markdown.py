"""A Markdown text's front matter and outline."""

import re
from typing import Any, NamedTuple

import yaml
from markdown_it import MarkdownIt

from vitto.errors import InvalidError

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<yaml>[\w#].*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^[\w-]+:", re.MULTILINE)
_parser = MarkdownIt().enable("table")


class Block(NamedTuple):
    """A paragraph, a list, a table or some code, with the blank lines after it. Only a heading has a `level`."""

    line: int
    text: str
    level: int = 0
    title: str = ""


def front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The fields, each as text, and the text with blank lines in their place, so that its lines keep their numbers."""
    if not ((found := _FRONT_MATTER.match(text)) and _FIELD.search(found["yaml"])):
        return {}, text
    try:
        fields = yaml.load(found["yaml"], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", None) or "it can't be read"
        raise InvalidError(
            f"the front matter is not valid YAML: {problem}. Put a text with a colon in quotes"
        ) from None
    if not isinstance(fields, dict):
        return {}, text
    return fields, "\n" * found[0].count("\n") + text[found.end() :]


def blocks(text: str) -> list[Block]:
    """They add up to the whole text, but for blank lines at its start."""
    if not text.strip():
        return []
    lines, parsed = text.split("\n"), _parser.parse(text)
    starts = {next(number for number, line in enumerate(lines) if line.strip()): (0, "")}
    for index, token in enumerate(parsed):
        if token.level == 0 and token.map:
            is_heading = token.type == "heading_open"
            starts[token.map[0]] = (int(token.tag[1]), parsed[index + 1].content) if is_heading else (0, "")
    ordered = sorted(starts)
    spans = zip(ordered, [*ordered[1:], len(lines)], strict=True)
    return [Block(start + 1, "\n".join(lines[start:end]) + "\n", *starts[start]) for start, end in spans]


def under(outline: list[Block], title: str, nested: bool = True) -> str:
    """The text below the first heading that matches a pattern. Without `nested`, it ends at any heading."""
    for index, heading in enumerate(outline):
        if heading.level and re.fullmatch(title, heading.title.strip("*_: "), re.IGNORECASE):
            rest = outline[index + 1 :]
            ends = (n for n, block in enumerate(rest) if block.level and (block.level <= heading.level or not nested))
            return "".join(block.text for block in rest[: next(ends, len(rest))]).strip()
    return ""


def list_items(text: str) -> list[str]:
    """Those of the outermost lists, each as its first paragraph."""
    parsed = _parser.parse(text)
    opened = (n for n, token in enumerate(parsed) if token.type == "list_item_open" and token.level == 1)
    return [" ".join(parsed[n + 2].content.split()) for n in opened if parsed[n + 1].type == "paragraph_open"]
