"""An inverted index: the rows that hold a word, by the word's number."""

from dataclasses import dataclass

import numpy as np

from .arithmetic import PADDING


@dataclass(frozen=True)
class Postings:
    """An entry in each array for each word of each row, sorted by word and then by weight."""

    words: np.ndarray  # the last is no word's
    rows: np.ndarray

    @classmethod
    def build(cls, words: np.ndarray, weights: np.ndarray) -> "Postings":
        """Both have the shape (rows, slots), and `words` is padded."""
        listed = words != PADDING
        order = np.lexsort((-weights[listed], words[listed]))
        rows = np.append(listed.nonzero()[0][order], PADDING)
        return cls(np.append(words[listed][order], np.iinfo(np.int64).max), rows)

    def heaviest(self, words: np.ndarray, count: int) -> np.ndarray:
        """For each word, the rows in which it weighs most, padded along a new last axis."""
        places = self.words.searchsorted(words)[..., None] + np.arange(count)
        is_found = self.words.take(places, mode="clip") == words[..., None]
        return np.where(is_found, self.rows.take(places, mode="clip"), PADDING)
