"""What the later stages may know of a pair, and of the encoder that embedded it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..text.pair import Pair

NO_PROMPT = -1


@dataclass(frozen=True)
class AddedWords:
    """The words that are new in the rewrite, an entry or row each."""

    stems: np.ndarray  # as buckets
    weights: np.ndarray  # early and repeated words weigh more
    tf_idf: np.ndarray
    vectors: np.ndarray  # static


@dataclass(frozen=True)
class PromptScores:
    ids: np.ndarray  # in the bank's prompt index; NO_PROMPT for a prompt that is no answer
    scores: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Embedding:
    checksum: int  # the pair's
    estimate: np.ndarray  # the true prompt's PCA coordinates
    vector: np.ndarray  # the change itself: SHAPE_WIDTH numbers for its shape, then its meaning
    added: AddedWords
    original_stems: frozenset[int]
    similar: PromptScores  # the most similar training pairs' prompts and cosines, best first
    classes: PromptScores  # the bank's frequent prompts and their log-probabilities
    other_class: float  # the log-probability of any other prompt
    familiarity: float  # how like the training pairs this one is


class PairEncoder(Protocol):
    def embed(self, pairs: Sequence[Pair], cues: Sequence[Sequence[str]]) -> list[Embedding]:
        """`cues` holds, for each pair, any words that are known to describe its change.

        A pair's embedding must not depend on the others in its batch.
        """
        ...
