"""A bank's pairs: which are near a new pair, and whether one is that very pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..difference.pair_encoder import Embedding
from ..vectors.arithmetic import unit
from ..vectors.faiss_index import FaissIndex
from ..vectors.string_array import StringArray
from .implied_change import ImpliedChange

KEY_WIDTH = 128  # more find truer neighbours, and grow a large bank's index and search time
SNIPPET = 300  # characters of each text that are kept to be shown


@dataclass(frozen=True)
class KnownPair:
    original: str  # its first 300 characters
    rewritten: str
    prompt: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class PairIndex:
    """A row for each pair whose prompt can be an answer."""

    prompt_ids: np.ndarray
    originals: StringArray
    rewrites: StringArray
    axes: np.ndarray  # from an embedding's vector to its key in the index
    index: FaissIndex
    checksums: np.ndarray  # sorted, and so not in the order of the rows
    checksum_prompts: np.ndarray
    counts: np.ndarray  # of pairs, by prompt
    implied: ImpliedChange

    def keys(self, embeddings: Sequence[Embedding]) -> np.ndarray:
        return np.array([unit(embedding.vector @ self.axes) for embedding in embeddings])

    def stored_prompts(self, checksum: int) -> np.ndarray:
        """The ids of the prompts under which the bank holds this very pair."""
        start, end = (self.checksums.searchsorted(checksum, side) for side in ("left", "right"))
        return self.checksum_prompts[start:end]

    def known_pair(self, row: int, similarity: float, prompts: StringArray) -> KnownPair:
        prompt = prompts[int(self.prompt_ids[row])]
        return KnownPair(self.originals[row], self.rewrites[row], prompt, round(similarity, 3))
