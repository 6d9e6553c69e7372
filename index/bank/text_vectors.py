"""The model runs that fitting a bank needs, each paid for once."""

import json
from pathlib import Path

import numpy as np

from ..difference.kernel_encoder import encoded_differences
from ..files import digest
from ..models.encoders import Encoder
from ..models.scorer import Scorer
from ..models.vector_cache import cached_vectors
from ..text.pair import Pair


def of_prompts(texts: list[str], scorer: Scorer, cache: Path) -> np.ndarray:
    file = cache / f"vectors-{_key(scorer)}.sqlite"
    return cached_vectors(file, texts, scorer.encode, "Embedding prompts").reshape(-1, 768)


def of_pairs(pairs: list[Pair], encoder: Encoder | None, cache: Path, version: int) -> np.ndarray:
    """Our code shapes these as much as the model does, so they last for one version of the fit."""
    if encoder is None:
        return encoded_differences(pairs, None)

    def encode(keys: list[str]) -> np.ndarray:
        return encoded_differences([Pair(*json.loads(key)) for key in keys], encoder)

    file = cache / f"pairs-{version}-{_key(encoder)}.sqlite"
    for outdated in set(cache.glob("pairs-*.sqlite")) - {file}:
        outdated.unlink()
    keys = [json.dumps([pair.original, pair.rewritten]) for pair in pairs]
    return cached_vectors(file, keys, encode, "Embedding pairs")


def _key(encoder: Encoder) -> str:
    return digest(encoder.model.folder.name, encoder.model.revision)[:12]
