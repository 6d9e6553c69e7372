"""What the later stages know of a batch of pairs: their embeddings, and the words they add."""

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

_MOST_ADDED = 64  # the most added words that are kept, from the start of a rewrite


class PromptStems(NamedTuple):
    """Words that may come from each pair's prompt, likeliest first, as (pairs, words) arrays."""

    stems: np.ndarray  # bucket numbers, filled up with PADDING
    shares: np.ndarray  # the probability that the prompt held each word

    def at(self, stems: np.ndarray) -> np.ndarray:
        """The probability that each of `stems` was in its pair's prompt. Both are (pairs, ...)."""
        wanted = stems.reshape(len(stems), 1, -1)
        is_same = self.stems.astype(wanted.dtype)[..., None] == wanted
        return np.minimum(by_row(self.shares, is_same.astype(np.float32)), 1).reshape(stems.shape)


@dataclass(frozen=True)
class EmbeddedPairs:
    """A batch of pairs, their embeddings, and what is derived from both, with a row for each pair.

    A *stem* here is the bucket number of a word's stem.
    """

    pairs: Sequence[Pair]
    embeddings: Embeddings

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: np.ndarray) -> "EmbeddedPairs":
        pairs = [self.pairs[row] for row in rows.tolist()]
        return EmbeddedPairs(pairs, self.embeddings.take(rows))

    @cached_property
    def checksums(self) -> np.ndarray:
        return np.array([pair.checksum for pair in self.pairs], np.int64)

    @cached_property
    def statuses(self) -> list[str]:
        """For each pair, why its reply is no whole rewrite, or an empty string if it is one."""
        return statuses(self.pairs, self.embeddings)

    @cached_property
    def stated(self) -> list[str]:
        """For each pair, the prompt that its reply's wrapping states, or an empty string."""
        return list(map(stated_prompt, self.pairs))

    @cached_property
    def prompt_stems(self) -> PromptStems:
        """Each prompt's likely words: a stated prompt's keywords, then the encoder's picks."""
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
        """The words that only the rewrite has, in any language: (pairs, _MOST_ADDED), padded."""
        return stem_rows(list(map(_added, self.pairs)), _MOST_ADDED)


def _added(pair: Pair) -> dict[str, None]:
    old, new = pair.words
    known = FUNCTION_WORDS.union(old, bigrams(pair.original))
    return dict.fromkeys(filterfalse(known.__contains__, new + bigrams(pair.rewritten)))
