"""LangMem's store manager on LangGraph's in-memory store.

More than Vitto: its model writes a memory, and is shown the related ones.
Less: no score, scrubbing or budget, no keyword search, and nothing is written to disk.
"""

import numpy as np
from langchain_openai import ChatOpenAI
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langmem import create_memory_store_manager

from benchmarks.peers.embedder import DIMENSIONS, Embedder

NAMESPACE = ("memories",)


class Peer:
    def __init__(self, embedder: Embedder, folder: str, model_url: str) -> None:
        self._embed = self._embedder = embedder
        # As arrays, which the store searches several times as fast as lists.
        self._store = InMemoryStore(index={"dims": DIMENSIONS, "embed": lambda texts: list(self._embed(texts))})
        model = ChatOpenAI(model="stand-in", base_url=model_url, api_key="none")
        self._manager = create_memory_store_manager(model, namespace=NAMESPACE, store=self._store)

    def learn(self, prompt: str, output: str) -> None:
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": output}]
        self._manager.invoke({"messages": messages})

    def stored(self) -> list[str]:
        return [found.value["content"]["content"] for found in self._store.search(NAMESPACE, limit=10**6)]

    def load(self, items: list[list[str]], vectors: np.ndarray) -> None:
        known = dict(zip((prompt for prompt, _ in items), vectors, strict=True))
        self._embed = lambda texts: [known[text] for text in texts]
        self._store.batch(
            [PutOp(NAMESPACE, prompt, {"prompt": prompt, "output": output}, ["prompt"]) for prompt, output in items]
        )
        self._embed = self._embedder

    def retrieve(self, prompt: str, k: int) -> list[str]:
        return [found.value["output"] for found in self._store.search(NAMESPACE, query=prompt, limit=k)]
