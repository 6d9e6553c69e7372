"""A bank's pairs: which are near a new pair, and whether one is that very pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..difference.pair_encoder import Embedding
from ..vectors.arithmetic import unit
from ..vectors.faiss_index import FaissIndex
from ..vectors.string_array import StringArray
from .implied_change import ImpliedChange
from .intent_index import are_kin
from .prompt_index import PromptIndex

KEY_WIDTH = 128  # more find truer neighbours, and grow a large bank's index and search time
SNIPPET = 300  # characters of each text that are kept to be shown
_EXAMPLES = 3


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


@dataclass(frozen=True)
class Neighbours:
    """A new pair's nearest known pairs, nearest first."""

    known: PairIndex
    prompts: PromptIndex
    rows: np.ndarray
    cosines: np.ndarray

    @property
    def ids(self) -> np.ndarray:
        return self.known.prompt_ids[self.rows]

    def examples(self, prompt: str, asks: np.ndarray) -> tuple[KnownPair, ...]:
        """The nearest that bear out an answer: they have its prompt, or kindred intents."""
        texts = self.prompts.texts.take(self.ids)
        fitting = are_kin(self.prompts.intents.asks[self.ids], asks)
        fitting |= np.array([text == prompt for text in texts], bool)
        return tuple(
            KnownPair(
                self.known.originals[int(self.rows[at])],
                self.known.rewrites[int(self.rows[at])],
                texts[at],
                round(float(self.cosines[at]), 3),
            )
            for at in np.flatnonzero(fitting)[:_EXAMPLES].tolist()
        )
