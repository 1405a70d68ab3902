"""Long prompts and tool results are kept as their two ends, with a mark where the middle was."""

import re
from zlib import crc32

PROMPT_LENGTH = 6000
TOOL_RESULT_LENGTH = 600
TOOL_RESULT_LENGTHS = TOOL_RESULT_LENGTH, 400, 240, 120, 60
"""A run's tool results get the first of these with which it takes at most `RUN_TOKENS`."""

RUN_TOKENS = 3800
"""Just under the default `contextTokens`. A task's text is hashed at intake, so no agent's policy may shape it."""

OMISSION = re.compile(r"\[… [\d,]+ characters omitted #[0-9a-f]{8} …\]")
_LONGEST_MARK = 50


def excerpt(text: str, length: int) -> str:
    """Keeps more of the end, where the request usually stands.

    The mark holds a checksum, so that texts that differ only in what is omitted stay different.
    An excerpt is not cut again, so an example that is exported and imported stays the same.
    """
    if len(text) <= length:
        return text
    if (marked := OMISSION.search(text, 0, length + _LONGEST_MARK)) and len(text) - len(marked[0]) - 2 <= length:
        return text
    head, tail = length // 3, len(text) - (length - length // 3)
    omitted = text[head:tail]
    mark = f"[… {len(omitted):,} characters omitted #{crc32(omitted.encode()):08x} …]"
    return f"{text[:head]}\n{mark}\n{text[tail:]}"
