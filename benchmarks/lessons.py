"""Teaches PAWS's pairs with different meanings one after the other, and checks that none loses its second."""

import argparse
import csv
from collections import Counter
from pathlib import Path

from vitto.testing import Driver

PAIRS_FOR_ONE_AGENT = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds paws/")
    folder = parser.parse_args().data / "paws"
    print(f"{'':12}{'pairs':>8}{'same text':>11}{'second lost':>13}{'served first':>14}{'shown as conflict':>19}")
    for name, file in [("PAWS-Wiki", "paws-wiki-test.tsv"), ("PAWS-X zh", "pawsx-dev-zh.tsv")]:
        with (folder / file).open(encoding="utf-8", newline="") as lines:
            rows = [row[-3:] for row in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
        n = _teach([(first, second) for first, second, label in rows if label == "0" and "NS" not in (first, second)])
        print(f"{name:12}{n['pairs']:8,}{n['same']:11,}{n['lost']:13,}{n['first']:14,}{n['conflict']:19,}", flush=True)


def _teach(pairs: list[tuple[str, str]]) -> Counter:
    counts = Counter(pairs=len(pairs))
    with Driver() as vitto:
        for number, (first, second) in enumerate(pairs):
            if first.split() == second.split():
                counts["same"] += 1
                continue
            agent_id = f"agent-{number // PAIRS_FOR_ONE_AGENT}"
            older, newer = (vitto.teach(agent_id, instruction=statement) for statement in (first, second))
            served = [item.id for item in vitto.context(agent_id, second, k=10).knowledge]
            counts["lost"] += newer.item_id == older.item_id or newer.item_id not in served
            counts["first"] += served[:1] == [newer.item_id]
            counts["conflict"] += older.item_id in newer.conflicts_with
    return counts


if __name__ == "__main__":
    main()
