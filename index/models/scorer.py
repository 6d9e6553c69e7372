"""The scorer, sentence-t5-base, and its static form: a vector for each word."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from ..vectors.arithmetic import unit
from .devices import Device
from .encoders import Encoder
from .published import SCORER

_UNKNOWN = 2  # the scorer's id for a character that it lacks


class Scorer(Encoder):
    """sentence-t5-base, which defines the score. Its token table is the default pair encoder."""

    def __init__(self, device: Device = "auto", exact: bool = False) -> None:
        super().__init__(SCORER, device, exact)
        self._table = np.asarray(np.load(self.model.folder / "tokens.npy", mmap_mode="r"))
        self._pieces = lru_cache(maxsize=1 << 16)(self._split)

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Static vectors: a table look-up, with no model run. Zero for an unreadable word."""
        pieces = list(map(self._pieces, words))
        owners = np.repeat(np.arange(len(words)), list(map(len, pieces)))
        sums = (owners == np.arange(len(words))[:, None]).astype(np.float32)
        return unit(sums @ self._table[list(chain.from_iterable(pieces))])

    def meaning(self, words: Iterable[str], weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the words' static vectors."""
        pieces = list(map(self._pieces, words))
        counts = np.fromiter(map(len, pieces), int, len(pieces))
        # A word's pieces point different ways, so their sum is about the root of their count long.
        shares = np.repeat(weights / np.sqrt(counts + 1e-9), counts).astype(np.float32)
        return shares @ self._table.take(list(chain.from_iterable(pieces)), axis=0)

    def forget(self) -> None:
        """Empty the cache of words."""
        self._pieces.cache_clear()

    @cached_property
    def _splitter(self) -> Any:
        return self.tokenizer.model

    def _split(self, word: str) -> list[int]:
        if word.isascii():  # needs no normalizing, which takes most of the tokenizer's time
            pieces = [token.id for token in self._splitter.tokenize(f"▁{word[:40]}")]
        else:
            pieces = self.tokenizer.encode(word[:40], add_special_tokens=False).ids
        return [] if _UNKNOWN in pieces else pieces


def scorer_reads(text: str) -> bool:
    """False for a text outside the Latin script, most of which is unknown tokens to the scorer."""
    letters = [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= len(letters) / 3
