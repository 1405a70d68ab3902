"""Measures a judge on pairs of outputs of which people have found one better, as in LLMBar."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from vitto.cli.remote import PATIENT, Remote
from vitto.errors import InvalidError, VittoError
from vitto.formats import json_text
from vitto.schemas.wire import explain

_AT_ONCE = 4


class Pair(BaseModel):
    input: str
    output_1: str
    output_2: str
    label: Literal[1, 2, "1", "2"]  # the better one


def read(paths: list[Path]) -> dict[str, list[Pair]]:
    """Each file's pairs. All are read before any call is paid for."""
    files = [file for path in paths for file in (sorted(path.rglob("*.json*")) if path.is_dir() else [path])]
    if not files:
        raise InvalidError(f"{paths[0]} holds no .json or .jsonl file.")
    return {str(file): list(_pairs(file)) for file in files}


def measure(vitto: Remote, sets: dict[str, list[Pair]], model: str | None, most: int | None) -> dict[str, Any]:
    """Each output is scored alone, as a candidate is. What was paid for is reported, even if a call is refused."""

    def compare(pair: Pair) -> str:
        request, outputs = {"prompt": pair.input, "model": model}, (pair.output_1, pair.output_2)
        better, worse = (
            vitto.call("POST", "/vitto-api/training/grade", json=request | {"output": output}, timeout=PATIENT)["score"]
            for output in (outputs if int(pair.label) == 1 else reversed(outputs))
        )
        if better is None or worse is None:
            return "unscored"
        return "right" if better > worse else "tied" if better == worse else "wrong"

    results, error = {name: Counter[str]() for name in sets}, None
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        try:
            for name, pairs in sets.items():
                for result in threads.map(compare, islice(pairs, most)):
                    results[name][result] += 1
        except VittoError as refusal:
            error = str(refusal)
    rows = [_row(name, counts) for name, counts in results.items()]
    return {"sets": rows, "total": _row("all", sum(results.values(), Counter())), "error": error}


def _pairs(file: Path) -> Iterator[Pair]:
    try:
        records = json_text.split(file.read_bytes())
    except OSError as error:
        raise InvalidError(f"{file}: {error.strerror}.") from None
    for number, record in enumerate(records, 1):
        try:
            yield Pair.model_validate_json(record)
        except ValidationError as error:
            raise InvalidError(f"{file}, pair {number}: {explain(error)}") from None


def _row(name: str, counts: Counter[str]) -> dict[str, Any]:
    """A tie, or a pair with no score, is as good as a guess."""
    pairs, kinds = counts.total(), {kind: counts[kind] for kind in ("right", "wrong", "tied", "unscored")}
    accuracy = (counts["right"] + (counts["tied"] + counts["unscored"]) / 2) / pairs if pairs else None
    return {"name": name, "pairs": pairs, **kinds, "accuracy": accuracy}
