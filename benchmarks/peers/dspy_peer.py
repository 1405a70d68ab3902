"""DSPy's KNN: one matrix product over a fixed list. It can't learn.

Less than Vitto: no keyword search, scopes, floor on relevance, token budget or chat messages.
"""

import dspy
import numpy as np

from benchmarks.peers.embedder import Embedder


class Peer:
    def __init__(self, embedder: Embedder, folder: str, model_url: str) -> None:
        self._embedder = dspy.Embedder(embedder, caching=False)  # its cache would only slow fresh prompts down

    def load(self, items: list[list[str]], vectors: np.ndarray) -> None:
        examples = [dspy.Example(prompt=prompt, output=output).with_inputs("prompt") for prompt, output in items]
        self._knn = dspy.KNN(1, examples, vectorizer=lambda _texts: vectors)
        self._knn.embedding = self._embedder

    def retrieve(self, prompt: str, k: int) -> list[str]:
        self._knn.k = k
        return [example.output for example in self._knn(prompt=prompt)]
