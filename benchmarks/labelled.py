"""Prompts with their right outputs, and streams of tasks made from them."""

import csv
import json
import random
from pathlib import Path
from typing import NamedTuple

NAMES = {"Banking77": "banking77", "Advising": "text2sql-advising"}
WRONG = 0.3


class Case(NamedTuple):
    """Cases with one `label` have the same answer, or for SQL the same but for its values."""

    prompt: str
    output: str
    label: str


def read(data: Path, name: str, split: str) -> list[Case]:
    """Any other folder needs `train.jsonl` and `test.jsonl`, with `prompt`, `output` and perhaps `template_id`."""
    folder = data / NAMES.get(name, name)
    if (table := folder / f"{split}.csv").exists():
        with table.open(encoding="utf-8", newline="") as file:
            return [Case(row["text"], row["category"], row["category"]) for row in csv.DictReader(file)]
    if not (lines := folder / f"{split}.jsonl").exists():
        raise SystemExit(f"{lines} is missing. docs/measurements.md names the data sets.")
    rows = map(json.loads, lines.read_text(encoding="utf-8").splitlines())
    return [Case(row["prompt"], row["output"], str(row.get("template_id", row["output"]))) for row in rows]


def attempt(case: Case, others: list[Case], rng: random.Random) -> tuple[str, bool]:
    """An output, and whether it is right. A wrong one is another kind of case's."""
    if rng.random() >= WRONG:
        return case.output, True
    while (other := rng.choice(others)).label == case.label:
        pass
    return other.output, False
