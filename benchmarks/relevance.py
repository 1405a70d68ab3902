"""How often context holds an example of the prompt's own kind, and how often a stranger's prompt gets any."""

import argparse
import random
from pathlib import Path

from benchmarks import labelled, load
from vitto.testing import Driver

TAUGHT, ASKED = 1000, 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/, text2sql-advising/ and gsm8k/")
    data, rng = parser.parse_args().data, random.Random(1)
    strangers = rng.sample([row["question"] for row in load.questions(data)], ASKED)

    print(f"{'':12}{'first':>8}{'in four':>9}{'empty':>8}{'strangers served':>18}")
    for name in labelled.NAMES:
        with Driver() as vitto:
            for prompt, _, label in rng.sample(labelled.read(data, name, "train"), TAUGHT):
                vitto.teach(name, prompt, label)
            asked = rng.sample(labelled.read(data, name, "test"), ASKED)
            print(f"{name:12}{measure(vitto, name, asked, strangers)}", flush=True)


def measure(vitto: Driver, agent_id: str, asked: list[labelled.Case], strangers: list[str]) -> str:
    answers = [
        (label, [item.output for item in vitto.context(agent_id, prompt).examples]) for prompt, _, label in asked
    ]
    first = sum(served[:1] == [label] for label, served in answers) / len(answers)
    among = sum(label in served for label, served in answers) / len(answers)
    empty = sum(not served for _, served in answers) / len(answers)
    misled = sum(bool(vitto.context(agent_id, prompt).examples) for prompt in strangers) / len(strangers)
    return f"{first:8.1%}{among:9.1%}{empty:8.1%}{misled:18.1%}"


if __name__ == "__main__":
    main()
