"""An inverted index: the rows that hold a word, by the word's number."""

from dataclasses import dataclass

import numpy as np

from .arithmetic import PADDING


@dataclass(frozen=True)
class Postings:
    """Parallel arrays with an entry for each word of each row, by word and then heaviest first."""

    words: np.ndarray  # ends in a sentinel that is larger than any word's number
    rows: np.ndarray

    @classmethod
    def build(cls, words: np.ndarray, weights: np.ndarray) -> "Postings":
        """Index each row's `words` by their `weights`. Both are (rows, slots), `words` padded."""
        listed = words != PADDING
        order = np.lexsort((-weights[listed], words[listed]))
        rows = np.append(listed.nonzero()[0][order], PADDING)
        return cls(np.append(words[listed][order], np.iinfo(np.int64).max), rows)

    def heaviest(self, words: np.ndarray, count: int) -> np.ndarray:
        """The rows in which each word weighs most, padded to shape (*words.shape, count)."""
        places = self.words.searchsorted(words)[..., None] + np.arange(count)
        is_found = self.words.take(places, mode="clip") == words[..., None]
        return np.where(is_found, self.rows.take(places, mode="clip"), PADDING)
