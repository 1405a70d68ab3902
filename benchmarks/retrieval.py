"""How long Vitto's context takes over HTTP, beside the in-process retrieval of DSPy, LangMem, mem0 and ACE.

All hold the same Banking77 questions, and are asked for four examples, one prompt at a time. No prompt comes twice.
A long prompt is many questions in a row: the peers embed its first 256 tokens, and Vitto its two ends.
The peers' items share one set of fp32 vectors, also in the row where prompts go through Vitto's int8 model.
Each `benchmarks/peers/*_peer.py` says what that peer does more or less than Vitto.
"""

import argparse
import json
import random
import uuid
from contextlib import closing, nullcontext
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import labelled
from benchmarks.peers import embedder, environments, verdict, waits
from tests.harness import Server
from vitto.adapters.downloads import embedding_model
from vitto.schemas.imports import MOST_ITEMS

PEERS = {"dspy": "DSPy KNN", "langmem": "LangMem", "mem0": "mem0", "ace": "ACE"}
ONE_LINE, LONG = "one line", {"1 KB": 1000, "20 KB": 20_000}
NO_MODEL = "http://127.0.0.1:0"  # retrieval calls none, but the peers want an address

Pairs = list[tuple[str, str]]
Waits = dict[str, dict[str, float]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/")
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--large", type=int, metavar="ITEMS", help="also time Vitto with so many, such as 100000")
    parser.add_argument("--prompts", type=int, default=1000, help="the most of each size")
    parser.add_argument("--seconds", type=float, default=6, help="the most for each size of prompt, in each row")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="name none to run Vitto alone")
    parser.add_argument("--task-ids", action="store_true", help="name a task, so that Vitto records what it serves")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep what is loaded there, and use it again")
    options = parser.parse_args()
    items = _items(options.data, max(options.items, options.large or 0))
    prompts = _prompts(options.data, options.prompts + waits.WARM_UP)

    sizes = "".join(f"{size:>15}{'asked':>7}" for size in prompts)
    print(f"{'Milliseconds, p50 / p99':28}{sizes}{'one-line hits':>15}")
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as name:
        folder = Path(name).absolute()
        ours = _vitto(folder, items[: options.items], prompts, options)
        ratios = _peers(folder, items[: options.items], prompts, options, ours) if options.peers else []
        if options.large:
            large = _vitto(folder, items[: options.large], prompts, options)
            ratios.append((f"{options.large:,} items over {options.items:,}", large, ours, 2))
    for title, above, below, target in ratios:
        print(f"\n{title}")
        for size in prompts:
            p50, p99 = (above[size][cut] / below[size][cut] for cut in ("p50", "p99"))
            if target and size == ONE_LINE:
                print(f"  {size:10}p50 {verdict.at_most(p50, target)}  p99 {verdict.at_most(p99, target)}")
            else:
                print(f"  {size:10}p50 {p50:5.2f}  p99 {p99:5.2f}")


def _items(data: Path, size: int) -> Pairs:
    """The training split, and then the same again with a number."""
    outputs = {case.prompt.strip(): case.output for case in labelled.read(data, "Banking77", "train")}
    cases = random.Random(1).sample(list(outputs.items()), len(outputs))
    laps = ((f"{prompt} ({lap})" if lap else prompt, output) for lap in count() for prompt, output in cases)
    return list(islice(laps, size))


def _prompts(data: Path, most: int) -> dict[str, Pairs]:
    """From the test split. A long prompt has no right output."""
    rng, outputs = (
        random.Random(1),
        {case.prompt.strip(): case.output for case in labelled.read(data, "Banking77", "test")},
    )
    lines = list(outputs)
    long = {size: [(" ".join(rng.sample(lines, n // 30))[:n], "") for _ in range(most)] for size, n in LONG.items()}
    return {ONE_LINE: rng.sample(list(outputs.items()), min(most, len(outputs)))} | long


def _vitto(folder: Path, items: Pairs, prompts: dict[str, Pairs], options: argparse.Namespace) -> Waits:
    def retrieve(prompt: str, k: int) -> list[str]:
        request = {"agentId": "bank", "prompt": prompt, "k": k} | (
            {"taskId": uuid.uuid4().hex} if options.task_ids else {}
        )
        http.request("POST", "/vitto-api/training/context", json.dumps(request).encode(), headers)
        return [example["output"] for example in json.load(http.getresponse())["examples"]]

    headers = {"content-type": "application/json"}
    with Server(folder / f"vitto-{len(items)}") as server, closing(HTTPConnection("127.0.0.1", server.port)) as http:
        loaded = server.stats()["corpus"]["active"]  # a batch that broke off is sent again
        for start in range(loaded - loaded % MOST_ITEMS, len(items), MOST_ITEMS):
            batch = [{"prompt": prompt, "output": output} for prompt, output in items[start : start + MOST_ITEMS]]
            server.post("/vitto-api/training/import", {"agentId": "bank", "items": batch})
        corpus = server.settle(seconds=1800, pause=0.5)["corpus"]
        assert corpus["active"] == len(items), corpus
        return _row(f"Vitto, {len(items):,} items", waits.measure(retrieve, prompts, options.seconds))


def _peers(
    folder: Path, items: Pairs, prompts: dict[str, Pairs], options: argparse.Namespace, ours: Waits
) -> list[tuple[str, Waits, Waits, float | None]]:
    """Prints their rows, and returns the comparisons with the one that is fastest on one-line prompts."""
    fp32, vectors = embedder.default_precision(), folder / f"vectors-{len(items)}.npy"
    if not vectors.exists():
        np.save(vectors, embedder.Embedder(*fp32)([prompt for prompt, _ in items]))
    job = {"items": items, "vectors": vectors, "prompts": prompts, "seconds": options.seconds, "model": NO_MODEL}

    def run(name: str, precision: str, files: object) -> Waits:
        return _row(f"{PEERS[name]}, {precision}", environments.timed(name, "retrieve", job | {"embedder": files}))

    theirs = {name: run(name, "fp32", fp32) for name in options.peers}
    fastest = min(theirs, key=lambda name: theirs[name][ONE_LINE]["p50"])
    return [
        (f"Vitto over {PEERS[fastest]}", ours, theirs[fastest], 0.5),
        (f"Vitto over {PEERS[fastest]}, both on int8", ours, run(fastest, "int8", embedding_model()), None),
    ]


def _row(title: str, result: Waits) -> Waits:
    cells = "".join(f"{cell['p50']:7.1f} /{cell['p99']:6.1f}{cell['asked']:7}" for cell in result.values())
    print(f"{title:28}{cells}{result[ONE_LINE]['hits']:15.0%}", flush=True)
    return result


if __name__ == "__main__":
    main()
