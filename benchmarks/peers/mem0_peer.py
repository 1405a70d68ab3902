"""mem0 with its default stores: Qdrant's local mode, and SQLite for its history.

More than Vitto: its model writes a memory, and is shown the related ones and the last messages.
Less: no score, scrubbing or budget. Without its extras it also does no keyword search and links no entities.
"""

import uuid
from types import SimpleNamespace

import numpy as np
from mem0 import Memory

from benchmarks.peers.embedder import DIMENSIONS, Embedder

AGENT = {"agent_id": "agent"}


class Peer:
    def __init__(self, embedder: Embedder, folder: str, model_url: str) -> None:
        provider = {"api_key": "none", "openai_base_url": model_url}
        store = {"path": f"{folder}/qdrant", "embedding_model_dims": DIMENSIONS, "on_disk": True}
        self._memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": provider | {"model": "stand-in"}},
                "embedder": {"provider": "openai", "config": provider},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": f"{folder}/history.db",
            }
        )
        # Its configuration takes no function.
        self._memory.embedding_model = SimpleNamespace(
            embed=lambda text, _action: embedder.one(text).tolist(),
            embed_batch=lambda texts, _action: embedder(texts).tolist(),
        )

    def learn(self, prompt: str, output: str) -> None:
        self._memory.add([{"role": "user", "content": prompt}, {"role": "assistant", "content": output}], **AGENT)

    def stored(self) -> list[str]:
        return [found["memory"] for found in self._memory.get_all(filters=AGENT, top_k=10**6)["results"]]

    def load(self, items: list[list[str]], vectors: np.ndarray) -> None:
        payloads = [{"data": prompt, "output": output, **AGENT} for prompt, output in items]
        self._memory.vector_store.insert(vectors.tolist(), payloads, [str(uuid.uuid4()) for _ in items])

    def retrieve(self, prompt: str, k: int) -> list[str]:
        return [found["metadata"]["output"] for found in self._memory.search(prompt, top_k=k, filters=AGENT)["results"]]
