"""ACE, learning from recorded traces: its reflector, and then its skill manager.

More than Vitto: its model reflects on each trace, searches the skillbook and edits it.
Less: no scrubbing or budget, and nothing is written to disk. Like Vitto, it ranks by meaning and by BM25.
"""

import os

import numpy as np
from ace import ACELiteLLM
from ace.deduplication.detector import SimilarityDetector
from ace.implementations.skill_rendering import retrieve_top_k

from benchmarks.peers.embedder import Embedder


class Peer:
    def __init__(self, embedder: Embedder, folder: str, model_url: str) -> None:
        # Its search tool makes a detector of its own, which would call a hosted embedder.
        SimilarityDetector.compute_embedding = lambda _, text: embedder.one(text)
        SimilarityDetector.compute_embeddings_batch = lambda _, texts: list(embedder(texts))
        os.environ.update(OPENAI_BASE_URL=model_url, OPENAI_API_KEY="none")
        self._ace = ACELiteLLM.from_model("openai-chat:stand-in")

    def learn(self, prompt: str, output: str) -> None:
        [result] = self._ace.learn_from_traces([{"question": prompt, "answer": output, "feedback": "Correct."}])
        if result.error:
            raise result.error

    def stored(self) -> list[str]:
        return [skill.insight for skill in self._ace.skillbook.skills()]

    def load(self, items: list[list[str]], vectors: np.ndarray) -> None:
        for (prompt, output), vector in zip(items, vectors, strict=True):
            self._ace.skillbook.add_skill("context", prompt, insight=output).embedding = vector

    def retrieve(self, prompt: str, k: int) -> list[str]:
        return [skill.insight for skill in retrieve_top_k(self._ace.skillbook, prompt, top_k=k)]
