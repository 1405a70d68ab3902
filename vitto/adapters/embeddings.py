"""Turns a text into a unit vector, with all-MiniLM-L6-v2 on the CPU."""

import asyncio
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from threading import Lock
from zlib import crc32

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from vitto.adapters.downloads import embedding_model
from vitto.schemas.content import Vector

DIMENSIONS = 384
MODEL = "all-MiniLM-L6-v2-int8/1"
"""Change it with anything that changes the vectors: stored ones are then made again."""

Array = NDArray[np.float32]

_MAX_TOKENS = 256  # what the model was trained on
_MAX_CHARACTERS = 1000
_LEAST_FOREIGN_WEIGHT = 0.15  # one foreign word must be able to take two texts below 0.92
_FOREIGN = re.compile(r"[\u0370-\u1dff\u1f00-\u1fff\u2e80-\ud7ff\uf900-\ufdff\ufe70-\U0010ffff]+")
_IDEOGRAPHS = "\u2e80"


class Embedder:
    """Requests and background work have a thread each, so a backlog never delays a request."""

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
        import onnxruntime
        from tokenizers import Tokenizer

        model, tokenizer = embedding_model()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._known = LRUCache[str, bytes](4096)
        self._cached = cached(self._known, key=str, lock=Lock())(self._embed)
        self._requests = ThreadPoolExecutor(1, "embed-request")
        self._background = ThreadPoolExecutor(1, "embed-background")

    async def embed(self, texts: list[str], *, background: bool = False) -> list[Vector]:
        """One text a call: the int8 model's vectors vary with the rest of a batch."""

        def vectors() -> list[Vector]:
            return [Vector(basis(text), self._cached(_ends(text))) for text in texts]

        if not background and all(_ends(text) in self._known for text in texts):
            return vectors()
        thread = self._background if background else self._requests
        return await asyncio.get_running_loop().run_in_executor(thread, vectors)

    def expect(self, texts: list[str]) -> None:
        """Begins to embed what a request will soon ask for."""
        for text in map(_ends, texts):
            if text not in self._known:
                self._requests.submit(self._cached, text)

    def _embed(self, text: str) -> bytes:
        """The model reads only Latin script: to it, any two Thai texts are the same.

        So other scripts are embedded by their spelling, and weigh as much as their share of the text.
        """
        foreign, latin = _FOREIGN.findall(text), _FOREIGN.sub(" ", text)
        if not foreign:
            return _unit(self._meaning(text)).tobytes()
        unread = sum(map(len, foreign))
        weight = max(unread / (unread + sum(map(str.isalnum, latin))), _LEAST_FOREIGN_WEIGHT)
        vector = math.sqrt(weight) * _unit(_spelling(foreign))
        if weight < 1:
            vector += math.sqrt(1 - weight) * _unit(self._meaning(latin))
        return _unit(vector).tobytes()

    def _meaning(self, text: str) -> Array:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Array = self._session.run(None, inputs)[0][0]
        return states.mean(axis=0)


def basis(text: str) -> str:
    return blake2b(f"{MODEL}\n{text}".encode(), digest_size=8).hexdigest()


def array(vector: Vector) -> Array:
    return np.frombuffer(vector.values, dtype="<f4")


def _ends(text: str) -> str:
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"


def _spelling(words: list[str]) -> Array:
    """Hashes runs of three letters, or of two ideographs, into the model's own space."""
    vector = np.zeros(DIMENSIONS, dtype=np.float32)
    grams = set()
    for word in words:
        size, padded = 2 if word[0] >= _IDEOGRAPHS else 3, f" {word.casefold()} "
        grams.update([padded[start : start + size] for start in range(len(padded) - size + 1)])
    for gram in grams:
        code = crc32(gram.encode())
        vector[code % DIMENSIONS] += 1 if code >> 31 else -1
    return vector


def _unit(vector: Array) -> Array:
    return (vector / (np.linalg.norm(vector) or 1)).astype("<f4")
