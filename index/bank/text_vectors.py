"""The model runs that fitting a bank needs, each paid for once."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..difference.kernel_encoder import NOT_ENCODED, encoded_difference
from ..files import cache_folder, digest
from ..models.encoders import Encoder
from ..models.scorer import Scorer
from ..models.vector_cache import cached_vectors
from ..text.pair import Pair


def of_prompts(texts: list[str], own: frozenset[str], scorer: Scorer, cache: Path) -> np.ndarray:
    """The starter bank's prompts are embedded once for all banks. A user's stay with their bank."""
    mine = np.array([text in own for text in texts], bool)
    vectors = np.zeros((len(texts), 768), np.float32)
    for chosen, folder, whose in ((~mine, cache_folder(), "starter"), (mine, cache, "your")):
        if part := [text for text, wanted in zip(texts, chosen, strict=True) if wanted]:
            file, label = folder / f"vectors-{_key(scorer)}.sqlite", f"Embedding {whose} prompts"
            vectors[chosen] = cached_vectors(file, part, scorer.encode, label)
    return vectors


def of_pairs(
    pairs: list[Pair | None], encoder: Encoder | None, cache: Path, version: int
) -> Sequence[np.ndarray]:
    """Our code shapes these as much as the model does, so they last for one version of the fit."""
    if encoder is None:
        return [NOT_ENCODED] * len(pairs)

    def encode(keys: list[str]) -> np.ndarray:
        return np.array([encoded_difference(Pair(*json.loads(key)), encoder) for key in keys])

    file = cache / f"pairs-{version}-{_key(encoder)}.sqlite"
    for outdated in set(cache.glob("pairs-*.sqlite")) - {file}:
        outdated.unlink()
    # A list of cue words has no texts, and two equal texts have a difference of zero.
    keys = [json.dumps([p.original, p.rewritten] if p else ["", ""]) for p in pairs]
    return list(cached_vectors(file, keys, encode, "Embedding pairs"))


def _key(encoder: Encoder) -> str:
    return digest(encoder.model.folder.name, encoder.model.revision)[:12]
