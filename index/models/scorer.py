"""The scorer, sentence-t5-base, and its static form: a vector for each word."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .devices import Device
from .download import SCORER
from .encoders import Encoder

_UNKNOWN = 2  # the scorer's id for a character that it lacks


class Scorer(Encoder):
    """sentence-t5-base, which defines the score. Its token table is the default pair encoder."""

    def __init__(self, device: Device = "auto", exact: bool = False) -> None:
        super().__init__(SCORER, device, exact)
        self._table = np.asarray(np.load(self.model.folder / "tokens.npy", mmap_mode="r"))
        self._word_vector = lru_cache(maxsize=1 << 15)(self._look_up)

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Static vectors: a table look-up, with no model run."""
        vectors = np.array([self._word_vector(word) for word in words], np.float32)
        return vectors.reshape(len(words), self._table.shape[1])

    def forget(self) -> None:
        """Empty the cache of word vectors."""
        self._word_vector.cache_clear()

    @cached_property
    def _splitter(self) -> Any:
        return self.tokenizer.model

    def _look_up(self, word: str) -> np.ndarray:
        if word.isascii():  # needs no normalizing, which takes most of the tokenizer's time
            pieces = [token.id for token in self._splitter.tokenize(f"▁{word[:40]}")]
        else:
            pieces = self.tokenizer.encode(word[:40], add_special_tokens=False).ids
        if _UNKNOWN in pieces:
            return np.zeros(self._table.shape[1], np.float32)
        vector = self._table[pieces[0]] if len(pieces) == 1 else self._table[pieces].sum(axis=0)
        return vector / (math.sqrt(vector @ vector) + 1e-12)


def scorer_reads(text: str) -> bool:
    """False for a text outside the Latin script, most of which is unknown tokens to the scorer."""
    letters = [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= len(letters) / 3
