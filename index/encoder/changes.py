"""All that the later stages know of a batch of pairs: their embeddings, and the words they add."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from ..intents.stated import stated_prompt
from ..pair import Pair
from ..text.hashing import stem_rows
from ..text.keywords import keywords
from ..text.words import FUNCTION_WORDS, bigrams
from ..vectors.arithmetic import by_row
from .pair_encoder import PROMPT_WORDS, Embeddings
from .status import statuses

_MOST_ADDED = 64  # words of a rewrite, from its start


class PromptStems(NamedTuple):
    """Words that may come from each pair's prompt, likeliest first. Both are (pairs, words)."""

    stems: np.ndarray  # padded
    shares: np.ndarray  # the probability that the prompt held it

    def at(self, stems: np.ndarray) -> np.ndarray:
        """The probabilities of any `stems`, whose first axis is the pair."""
        wanted = stems.reshape(len(stems), 1, -1)
        is_same = self.stems.astype(wanted.dtype)[..., None] == wanted
        return np.minimum(by_row(self.shares, is_same.astype(np.float32)), 1).reshape(stems.shape)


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
    def prompt_stems(self) -> PromptStems:
        """A stated prompt's keywords, and then the rewrite's words that the encoder picked."""
        words, found = self.embeddings.prompt_words, []
        shares, all_spans = words[..., 2].copy(), words[..., :2].astype(int).tolist()
        for row, (pair, stated) in enumerate(zip(self.pairs, self.stated, strict=True)):
            found.append(
                [pair.rewritten[start:end].lower() for start, end in all_spans[row] if end]
            )
            if stated and (given := keywords(stated)):
                found[row] = given + found[row]
                shares[row] = np.append(np.ones(len(given)), shares[row])[:PROMPT_WORDS]
        return PromptStems(stem_rows(found, PROMPT_WORDS), shares)

    @cached_property
    def added_stems(self) -> np.ndarray:
        """The words that only the rewrite has, in any language: a padded row for each pair."""
        return stem_rows(list(map(_added, self.pairs)), _MOST_ADDED)


def _added(pair: Pair) -> dict[str, None]:
    old, new = pair.words
    known = FUNCTION_WORDS.union(old, bigrams(pair.original))
    return dict.fromkeys(filterfalse(known.__contains__, new + bigrams(pair.rewritten)))
