"""What the later stages may know of a pair, and of the encoder that embedded it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..intents.checks import Checked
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
    intents: np.ndarray  # by intent: about 1 if the prompt asked for it, and 0 if not
    checked: Checked
    stated: str  # the prompt, if the reply's wrapping tells it
    unrelated: float  # the probability that the rewrite is not one of this original
    vector: np.ndarray  # the change itself: SHAPE_WIDTH numbers for its shape, then its meaning
    measures: np.ndarray  # its shape, in units of the bank's spread, then its small tokens
    added: AddedWords
    original_stems: frozenset[int]
    similar: PromptScores  # the most similar training pairs' prompts and cosines, best first
    classes: PromptScores  # the bank's frequent prompts and their log-probabilities
    other_class: float  # the log-probability of any other prompt
    familiarity: float  # how like the training pairs this one is


class PairEncoder(Protocol):
    def embed(self, pairs: Sequence[Pair]) -> list[Embedding]:
        """A pair's embedding must not depend on the others in its batch."""
        ...
