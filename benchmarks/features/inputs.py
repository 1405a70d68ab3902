"""The rows that the features are timed on. Each seed draws others."""

import csv
import json
import random
from itertools import count, cycle
from pathlib import Path
from typing import Any

from benchmarks import labelled, load

PAWS, TAU_BENCH = Path("paws/paws-wiki-test.tsv"), Path("tau-bench/gpt-4o-airline.json")


class Inputs:
    def __init__(self, data: Path, seed: int) -> None:
        self.cases = labelled.read(data, "Banking77", "train")
        self.problems = load.questions(data)
        self.conversations = json.loads((data / TAU_BENCH).read_text(encoding="utf-8"))
        with (data / PAWS).open(encoding="utf-8", newline="") as file:
            pairs = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            self.sentences = sorted({row[side] for row in pairs for side in ("sentence1", "sentence2")})
        asked = [case.prompt for case in labelled.read(data, "Banking77", "test")]
        for rows in (self.cases, self.problems, self.conversations, self.sentences, asked):
            random.Random(seed).shuffle(rows)
        self.seed = seed
        self._prompts = (f"{prompt} ({number})" for number, prompt in zip(count(), cycle(asked)))

    def prompts(self, how_many: int) -> list[str]:
        """One-line prompts. None comes twice, so none is found in a cache."""
        return [next(self._prompts) for _ in range(how_many)]


def write_lines(path: Path, rows: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def write_table(path: Path, rows: list[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path
