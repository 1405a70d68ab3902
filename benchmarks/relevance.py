"""How often context holds an example of the prompt's own kind, and how often a stranger's prompt gets any."""

import argparse
import csv
import json
import random
from pathlib import Path

from benchmarks import load
from vitto.testing import Driver

TAUGHT, ASKED = 1000, 500

Labelled = list[tuple[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/, text2sql-advising/ and gsm8k/")
    data, rng = parser.parse_args().data, random.Random(1)
    strangers = rng.sample([row["question"] for row in load.questions(data)], ASKED)

    print(f"{'':12}{'first':>8}{'in four':>9}{'empty':>8}{'strangers served':>18}")
    for name, read in [("Banking77", _banking), ("Advising", _advising)]:
        with Driver() as vitto:
            for prompt, label in rng.sample(read(data, "train"), TAUGHT):
                vitto.teach(name, prompt, label)
            print(f"{name:12}{measure(vitto, name, rng.sample(read(data, 'test'), ASKED), strangers)}", flush=True)


def measure(vitto: Driver, agent_id: str, asked: Labelled, strangers: list[str]) -> str:
    answers = [(label, [item.output for item in vitto.context(agent_id, prompt).examples]) for prompt, label in asked]
    first = sum(served[:1] == [label] for label, served in answers) / len(answers)
    among = sum(label in served for label, served in answers) / len(answers)
    empty = sum(not served for _, served in answers) / len(answers)
    misled = sum(bool(vitto.context(agent_id, prompt).examples) for prompt in strangers) / len(strangers)
    return f"{first:8.1%}{among:9.1%}{empty:8.1%}{misled:18.1%}"


def _banking(data: Path, split: str) -> Labelled:
    with (data / f"banking77/{split}.csv").open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["category"]) for row in csv.DictReader(file)]


def _advising(data: Path, split: str) -> Labelled:
    lines = (data / f"text2sql-advising/{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [(row["prompt"], str(row["template_id"])) for row in map(json.loads, lines)]


if __name__ == "__main__":
    main()
