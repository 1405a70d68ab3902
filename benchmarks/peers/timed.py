"""Times one peer as it learns or retrieves.  Arguments: PEER learn|retrieve JOB.json"""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.peers.embedder import Embedder
from benchmarks.peers.waits import measure


def learn(peer: Any, job: dict[str, Any]) -> dict[str, Any]:
    """The time and the CPU time at the end of each batch of records, and all that the peer then holds."""
    marks = []
    for batch in job["batches"]:
        for prompt, output in batch:
            peer.learn(prompt, output)
        marks.append([time.time(), time.process_time()])
    return {"marks": marks, "stored": peer.stored()}


def retrieve(peer: Any, job: dict[str, Any]) -> dict[str, Any]:
    peer.load(job["items"], np.load(job["vectors"]))
    return measure(peer.retrieve, job["prompts"], job["seconds"])


def main(name: str, work: str, path: str) -> None:
    job = json.loads(Path(path).read_text())
    with TemporaryDirectory() as folder:
        os.environ.update(MEM0_DIR=folder, DSPY_CACHEDIR=folder)  # read at import, and else in the home folder
        peer = import_module(f"benchmarks.peers.{name}_peer").Peer(Embedder(*job["embedder"]), folder, job["model"])
        print(json.dumps({"learn": learn, "retrieve": retrieve}[work](peer, job)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
