"""All that the later stages know of a batch of pairs: their embeddings, and the words they add."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from ..intents.stated import stated_prompt
from ..text.hashing import stem_buckets
from ..text.keywords import keywords
from ..text.pair import Pair
from ..text.words import FUNCTION_WORDS, bigrams
from ..vectors.sparse import Sparse
from .pair_encoder import Embeddings
from .status import statuses

_MOST_ADDED = 64  # words of a rewrite, from its start


@dataclass(frozen=True)
class Changes:
    """A row or an entry for each pair. A *stem* here is the bucket number of a word's stem."""

    pairs: Sequence[Pair]
    embeddings: Embeddings

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: np.ndarray) -> "Changes":
        pairs = [self.pairs[row] for row in rows.tolist()]
        return Changes(pairs, self.embeddings.take(rows))

    @cached_property
    def checksums(self) -> np.ndarray:
        return np.array([pair.checksum for pair in self.pairs], np.int64)

    @cached_property
    def statuses(self) -> list[str]:
        """Why a reply holds no whole rewrite, or nothing if it does."""
        return statuses(self.pairs, self.embeddings)

    @cached_property
    def stated(self) -> list[str]:
        """The prompt, where the reply's wrapping tells it."""
        return list(map(stated_prompt, self.pairs))

    @cached_property
    def prompt_stems(self) -> Sparse:
        """The words that may come from the prompt, each with the probability that it does."""
        found = []
        for row, (pair, stated) in enumerate(zip(self.pairs, self.stated, strict=True)):
            words = reversed(self.embeddings.prompt_words(row))  # the likeliest has the last say
            shares = {pair.rewritten[start:end].lower(): share for start, end, share in words}
            found.append(shares | dict.fromkeys(keywords(stated), 1.0))
        stems = _stems(found).summed()
        return Sparse(stems.rows, stems.columns, stems.values.clip(max=1))

    @cached_property
    def added_stems(self) -> Sparse:
        """The words that only the rewrite has, in any language. Each row has length one."""
        return _stems([dict.fromkeys(_added(pair), 1.0) for pair in self.pairs]).summed().unit()


def _added(pair: Pair) -> list[str]:
    old, new = pair.words
    known = FUNCTION_WORDS.union(old, bigrams(pair.original))
    fresh = (word for word in dict.fromkeys(new + bigrams(pair.rewritten)) if word not in known)
    return list(islice(fresh, _MOST_ADDED))


def _stems(weights: Sequence[dict[str, float]]) -> Sparse:
    rows = np.repeat(np.arange(len(weights)), list(map(len, weights)))
    values = np.fromiter(chain.from_iterable(map(dict.values, weights)), np.float32)
    return Sparse(rows, stem_buckets(chain.from_iterable(weights)), values)
