"""A linear model of what each word does to a prompt's vector."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...index.vectors.arithmetic import lengths, unit
from ...index.vectors.fixed_point import to_fixed
from ...index.vectors.string_array import StringArray
from .pieces import pieces

_MOST_WORDS = 2_500  # the vocabulary that a search can add from; each step reads all of it


@dataclass(frozen=True)
class WordEffects:
    """Which way each common word moves a prompt's vector."""

    words: StringArray
    directions: np.ndarray  # (words, width), in fixed point

    @cached_property
    def rows(self) -> dict[str, int]:
        return {self.words[row]: row for row in range(len(self.words))}

    def gains(self, gaps: Sequence[np.ndarray]) -> np.ndarray:
        """How much of each gap, (width,), each word would close. The result is (gaps, words)."""
        return to_fixed(unit(np.array(gaps))) @ self.directions.T

    @classmethod
    def fit(cls, prompts: Sequence[str], vectors: np.ndarray) -> "WordEffects":
        """Fit a ridge regression from the prompts' bags of words to `vectors`, (prompts, width)."""
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        step = len(prompts) // 50_000 + 1
        rows = [[p for p in pieces(text) if p.isascii()] + ["."] for text in prompts[::step]]
        counts = Counter(piece for row in rows for piece in sorted(set(row)))
        common = counts.most_common(_MOST_WORDS)
        vocabulary = [piece for piece, count in common if count > 1 or len(common) < 200]
        present = CountVectorizer(analyzer=list, vocabulary=vocabulary, binary=True)
        bags = normalize(present.transform(rows))
        gram = (bags.T @ bags).toarray() + 0.3 * np.eye(len(vocabulary))
        effects = np.linalg.solve(gram, bags.T @ (vectors[::step] - vectors.mean(axis=0)))
        return cls(
            StringArray.from_texts(vocabulary), to_fixed(effects / (lengths(effects) + 0.05))
        )
