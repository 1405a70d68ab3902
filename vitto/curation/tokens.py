"""How many tokens a text takes, estimated on the high side, since the caller's tokenizer is unknown."""

import re

from vitto.schemas.content import Text

_PER_MESSAGE = 4
_PER_CALL = 10
_PER_EXAMPLE = 2 * _PER_MESSAGE + 8  # two messages, and the line that marks the first as an example

_TOKEN = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[0-9]{1,2}|\n|[ \t]{2,4}|[^ \t]")


def estimate(text: str) -> int:
    beyond_ascii = 0 if text.isascii() else (len(text.encode()) - len(text)) // 2
    return max(len(_TOKEN.findall(text)) + beyond_ascii, -(-len(text) // 4))


def cost(example: Text) -> int:
    """The tokens that an example adds to a context."""
    total = _PER_EXAMPLE + estimate(example.prompt) + estimate(example.output)
    for step in example.steps:
        total += _PER_MESSAGE + estimate(step.content) + estimate(step.answers or "")
        total += sum(_PER_CALL + estimate(f"{call.id} {call.name} {call.arguments}") for call in step.calls)
    return total


def fits(example: Text, limit: int) -> bool:
    # A character costs a token at most, or 2.5 beyond ASCII, which settles most texts without counting.
    size = len(example.prompt) + len(example.output)
    dearest = 1 if example.prompt.isascii() and example.output.isascii() else 2.5
    if not example.steps and _PER_EXAMPLE + size * dearest <= limit:
        return True
    return size <= 4 * limit and cost(example) <= limit
