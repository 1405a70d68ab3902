"""all-MiniLM-L6-v2 under ONNX Runtime on one thread, for every peer. It keeps no cache."""

import os

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS, MAX_TOKENS = 384, 256


def default_precision() -> list[str]:
    """The fp32 model and its tokenizer, as `Embedder` takes them."""
    return [hf_hub_download(REPOSITORY, file) for file in ("onnx/model.onnx", "tokenizer.json")]


class Embedder:
    def __init__(self, model: str, tokenizer: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, texts: list[str]) -> np.ndarray:
        return np.array([self.one(text) for text in texts])

    def one(self, text: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)
