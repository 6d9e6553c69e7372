"""Embed the pairs that a bank is fitted to, and cache them so that each is embedded once."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..encoder.pair_encoder import WIDTH, Embeddings, PairEncoder
from ..models.encoders import Encoder
from ..models.vector_cache import cached_vectors
from ..pair import Pair
from ..vectors.arithmetic import unit


def differences(pairs: Sequence[Pair], encoder: Encoder | None) -> np.ndarray:
    """Each rewrite's embedding minus its original's, as unit vectors of shape (pairs, width).

    `encoder` is the model that `--encoder` named. Without one, the width is 0.
    """
    if encoder is None:
        return np.zeros((len(pairs), 0), np.float32)
    whole = encoder.encode_whole
    return np.array([unit(whole(pair.rewritten) - whole(pair.original)) for pair in pairs])


class PairCache:
    """A cache of pairs' vectors. They depend on our code too, so each `version` starts afresh."""

    def __init__(self, folder: Path, version: int) -> None:
        self.folder, self.version = folder, version

    def embeddings(self, pairs: Sequence[Pair], encoder: PairEncoder) -> Embeddings:
        values = self._through("pairs", encoder, pairs, lambda some: encoder.embed(some).values)
        return Embeddings(values.reshape(-1, WIDTH))

    def queries(self, pairs: Sequence[Pair], encoder: PairEncoder) -> np.ndarray:
        """The pairs' queries, (pairs, AXES): a fifth of the embeddings' size, for a large bank."""
        return self._through("queries", encoder, pairs, lambda some: encoder.embed(some).queries)

    def differences(self, pairs: Sequence[Pair], encoder: Encoder | None) -> np.ndarray:
        if encoder is None:
            return differences(pairs, None)
        return self._through("differences", encoder, pairs, lambda some: differences(some, encoder))

    def _through(
        self,
        kind: str,
        encoder: Encoder | PairEncoder,
        pairs: Sequence[Pair],
        encode: Callable[[list[Pair]], np.ndarray],
    ) -> np.ndarray:
        file = self.folder / f"{kind}-{self.version}-{encoder.model.short_digest}.sqlite"
        for outdated in set(self.folder.glob(f"{kind}-*.sqlite")) - {file}:
            outdated.unlink()
        keys = [f"{len(pair.original)} {pair.original}{pair.rewritten}" for pair in pairs]
        by_key = dict(zip(keys, pairs, strict=True))
        return cached_vectors(
            file, keys, lambda some: encode([by_key[key] for key in some]), "Embedding pairs"
        )
