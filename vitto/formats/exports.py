"""Items, as the API gives them, in the forms that other tools read."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

Json = Mapping[str, Any]

COLUMNS = (
    "id",
    "agentId",
    "scope",
    "kind",
    "status",
    "source",
    "topic",
    "prompt",
    "steps",
    "output",
    "content",
    "score",
    "taskId",
    "createdAt",
)

NOT_TEXT = re.compile(r"\s*[=+@-]|[\t\r]|[\s$(.]*\d[\d\s.,/:%)eE+-]*\Z|(?i:true|false)\Z")
"""What a spreadsheet would run as a formula, or turn into a number, a date or a truth value."""

_NAME_LENGTH, _DESCRIPTION_LENGTH = 64, 1024


def fine_tuning_line(example: Json, system_prompt: str | None) -> str:
    """One conversation of OpenAI's chat format."""
    system = [{"role": "system", "content": system_prompt}] if system_prompt else []
    turns = [
        {"role": "user", "content": example["prompt"]},
        *example["steps"],
        {"role": "assistant", "content": example["output"]},
    ]
    return json.dumps({"messages": system + turns}) + "\n"


def write_table(items: Iterable[Json], file: TextIO) -> None:
    """A text that a spreadsheet would take for something else gets an apostrophe in front."""
    table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(COLUMNS)
    for item in items:
        cells = (_cell(item[column]) for column in COLUMNS)
        table.writerow(f"'{cell}" if isinstance(cell, str) and NOT_TEXT.match(cell) else cell for cell in cells)


def _cell(value: Any) -> Any:
    return (json.dumps(value, ensure_ascii=False) if value else None) if isinstance(value, list) else value


def skill_files(statements: Iterable[Json]) -> Iterator[tuple[str, str]]:
    """The name of a folder and its SKILL.md: one for each skill, and one for the rest of what each agent knows."""
    names, known = set[str](), defaultdict[str, list[str]](list)
    for item in statements:
        if item["skillId"] is None:
            known[item["agentId"]].append("- " + item["content"].replace("\n", "\n  "))
        else:
            title, _, body = item["content"].partition("\n")
            yield _skill(_new_name(item["skillId"], names), title, body or title)
    for agent_id, lines in known.items():
        description = f"What the team has taught {agent_id}, and what has worked for it. Use it for that agent's tasks."
        yield _skill(_new_name(f"{agent_id}-knowledge", names), description, "\n".join(lines))


def _skill(name: str, description: str, body: str) -> tuple[str, str]:
    """A JSON string is a YAML one too, once it holds nothing that YAML takes for a control or a line break."""
    printable = "".join(c if c.isprintable() else " " for c in description[:_DESCRIPTION_LENGTH])
    return name, f'---\nname: "{name}"\ndescription: {json.dumps(printable, ensure_ascii=False)}\n---\n\n{body}\n'


def _new_name(wanted: str, taken: set[str]) -> str:
    """Lower-case letters, digits and single hyphens, as the Agent Skills format has it."""
    name = stem = re.sub(r"[^a-z0-9]+", "-", wanted.lower())[: _NAME_LENGTH - 8].strip("-") or "skill"
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    taken.add(name)
    return name
