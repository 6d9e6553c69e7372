"""The baseline: the prompt of the known pair whose float32 MiniLM difference is nearest."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ..index.columns import ORIGINAL, PROMPT, REWRITTEN
from ..index.devices import Device, gpu_for
from ..index.errors import DeviceError
from ..index.models.download import require_models
from ..index.models.hub import downloads_for
from ..index.models.vector_cache import cached_vectors
from ..index.vectors.arithmetic import unit
from ..index.vectors.faiss_index import faiss

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class PlainPipeline:
    def __init__(self, known: pl.DataFrame, device: Device, store: Path) -> None:
        require_models("The plain pipeline")
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        cuda = gpu_for(device) and torch.cuda.is_available()
        if device == "cuda" and not cuda:
            raise DeviceError("The plain pipeline needs torch's CUDA build. Or use --device cpu.")
        self._model = SentenceTransformer(
            MODEL, device="cuda" if cuda else "cpu", cache_folder=downloads_for(MODEL)
        )
        self._prompts = known[PROMPT].to_list()
        keys = [json.dumps(pair) for pair in known.select(ORIGINAL, REWRITTEN).iter_rows()]
        vectors = cached_vectors(
            store,
            keys,
            lambda new: self._differences(list(map(json.loads, new))),
            "Plain pipeline",
        )
        self._index = faiss().IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def recover(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        nearest = self._index.search(self._differences(pairs), 1)[1]
        return [self._prompts[position] for position in nearest[:, 0]]

    def _differences(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Each rewrite's embedding minus its original's, at unit length: (pairs, dimensions)."""
        texts = [text or "" for pair in pairs for text in pair]
        vectors = np.asarray(self._model.encode(texts, show_progress_bar=False))
        return unit(vectors[1::2] - vectors[::2])
