"""What the later stages may know of pairs, and of the encoder that embedded them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..intents.checks import Checked
from ..text.pair import Pair
from ..vectors.sparse import PADDING, Sparse

NO_PROMPT = PADDING


@dataclass(frozen=True, kw_only=True)
class Embeddings:
    """A row or an entry for each pair of a batch."""

    checksums: np.ndarray
    estimates: np.ndarray  # the true prompt's PCA coordinates
    intents: np.ndarray  # by intent: about 1 if the prompt asked for it, and 0 if not
    checked: list[Checked]
    stated: list[str]  # the prompt, if the reply's wrapping tells it
    unrelated: list[float]  # the probability that the rewrite is not one of this original
    keys: np.ndarray  # the change itself, as the pair index holds it
    measures: np.ndarray  # its shape, in units of the usual spread, then its small tokens
    stems: Sparse  # of the most telling words that it added
    meanings: np.ndarray  # of all that it added, as a static vector
    class_prompts: np.ndarray  # the bank's frequent prompts; the same for all pairs
    classes: np.ndarray  # their log-probabilities, and then that of any other prompt
    familiarity: np.ndarray  # how like the training pairs it is

    def __len__(self) -> int:
        return len(self.checksums)


class PairEncoder(Protocol):
    def embed(self, pairs: Sequence[Pair]) -> Embeddings:
        """A pair's embedding must not depend on the others in its batch."""
        ...
