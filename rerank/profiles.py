"""A pair's profile: how it changed, in numbers that know nothing of its topic."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..index.difference.change import BLOCKS, SMALL_TOKENS
from ..index.intents.table import FAMILIES

# Each block's summed variance over the starter pairs, which puts the blocks on one scale.
_VARIANCES = {
    "difference": 36,
    "overlap": 8,
    "extent": 5.8,
    "kinds": 11,
    "checks": 27,
    "small": 13,
    "intents": 0.95,
}
_WIDTHS = BLOCKS | {"small": len(SMALL_TOKENS), "intents": len(FAMILIES)}
_BLOCK_OF = np.repeat(list(_WIDTHS), list(_WIDTHS.values()))


class Profiler:
    def __init__(self, shares: Mapping[str, float]) -> None:
        """`shares` names the blocks to use, each with its share of a distance."""
        self._used = np.isin(_BLOCK_OF, list(shares))
        self.blocks = _BLOCK_OF[self._used]
        self.weights = np.sqrt([shares[b] / _VARIANCES[b] for b in self.blocks], dtype=np.float32)

    def __call__(self, measures: np.ndarray, intents: np.ndarray) -> np.ndarray:
        whole = np.append(measures, np.sqrt(intents[FAMILIES]))
        return whole[self._used].astype(np.float32) * self.weights


class OwnPairs(NamedTuple):
    """A closed bank's pairs as new ones would look: each with the intents of a fit without it."""

    positions: np.ndarray  # in the fit's sample
    prompts: np.ndarray  # ids
    measures: np.ndarray
    intents: np.ndarray

    @classmethod
    def none(cls) -> "OwnPairs":
        return cls(*[np.zeros(0, int)] * 4)

    def sample(self, most: int) -> "OwnPairs":
        return self.take(np.random.default_rng(0).permutation(len(self.prompts))[:most])

    def take(self, chosen: np.ndarray) -> "OwnPairs":
        return OwnPairs(*(column[chosen] for column in self))

    def profiles(self, profiler: Profiler) -> np.ndarray:
        return np.array(list(map(profiler, self.measures, self.intents)))
