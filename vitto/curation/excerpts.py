"""Long prompts and tool results are kept as their two ends, with a mark where the middle was."""

import re
from zlib import crc32

PROMPT_LENGTH = 6000
TOOL_RESULT_LENGTH = 600

OMISSION = re.compile(r"\[… [\d,]+ characters omitted #[0-9a-f]{8} …\]")


def excerpt(text: str, length: int) -> str:
    """Keeps more of the end, where the request usually stands.

    The mark holds a checksum, so that texts that differ only in what is omitted stay different.
    """
    if len(text) <= length:
        return text
    head, tail = length // 3, len(text) - (length - length // 3)
    omitted = text[head:tail]
    mark = f"[… {len(omitted):,} characters omitted #{crc32(omitted.encode()):08x} …]"
    return f"{text[:head]}\n{mark}\n{text[tail:]}"
