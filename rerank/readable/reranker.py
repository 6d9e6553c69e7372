"""The reranker: each candidate's chance of being usable as the prompt, and of being wrong.

Its main signal is the candidate's mean grade against the fetched prompts, by their probability
(minimum Bayes risk). So a specific prompt wins where the probability gathers on it, and a plain
wording where it is spread over a family.
"""

from dataclasses import dataclass

import numpy as np

from ...index.encoder.weights import prompt_space
from ...index.intents.checks import OF_GRAMMAR
from ...index.intents.table import FAMILY, NO_INTENT
from ...index.vectors.arithmetic import logit, top, unit
from ...index.vectors.sparse import PADDING
from ..candidates import Candidates, Source
from ..fusion import Belief
from ..perceptron import NEAR, USABLE, WRONG, Perceptron
from .grader import Grader, describe

_UNITS, _PENALTY, _PASSES = 48, 0.02, 12
_LIKELY = 32  # fetched prompts, that stand in for the true one
# The worth of an answer in the right direction, where a usable one is worth 1. Higher gives safer
# and vaguer answers.
_NEAR_WORTH = 0.35
# No starter pair is stored or states its prompt, so these grades cannot be learned. A stated
# prompt is doubted a little, since a reply can misname its job.
_GIVEN = {Source.STORED: (0, 0.01, 0.99), Source.STATED: (0.05, 0.1, 0.85)}


@dataclass(frozen=True)
class Reranker:
    grader: Grader
    network: Perceptron

    def predict(self, belief: Belief, candidates: Candidates) -> np.ndarray:
        """Each grade's probability, of shape (candidates, grades)."""
        grades = self.network.predict(measure(belief, candidates, self.grader))
        for source, given in _GIVEN.items():
            if source is Source.STATED or belief.pairs == 1:
                grades[candidates.sources == source] = given
        return grades

    @classmethod
    def fit(cls, grader: Grader, features: np.ndarray, grades: np.ndarray) -> "Reranker":
        """From rows of `measure`, and the grader's verdicts on them against the true prompts."""
        return cls(grader, Perceptron.fit(features, grades, _UNITS, _PENALTY, _PASSES))


def worth(grades: np.ndarray) -> np.ndarray:
    return grades[:, USABLE] + _NEAR_WORTH * grades[:, NEAR]


def measure(belief: Belief, candidates: Candidates, grader: Grader) -> np.ndarray:
    """The reranker's features, of shape (candidates, features)."""
    likely = belief.candidates.take(top(belief.candidates.probabilities, _LIKELY))
    shares = likely.probabilities / likely.probabilities.sum()
    mean_grades = shares @ grader.predict(candidates, likely)
    mean, intents, asks = prompt_space().mean, belief.intents, candidates.asks
    by_query, is_asked = candidates.keys @ belief.query, asks != NO_INTENT
    directions, counts = unit(candidates.vectors - mean), (candidates.stems != PADDING).sum(axis=1)
    doubts = is_asked * (1 - intents[asks])
    columns = [
        logit(mean_grades[:, USABLE]),
        logit(mean_grades[:, WRONG]),
        np.sqrt(candidates.probabilities),
        candidates.support,
        by_query,
        by_query - shares @ likely.keys @ belief.query,
        directions @ unit(belief.estimate - mean),
        directions @ (belief.vector - mean),
        # Its intents: the likeliest, the least likely, and the likeliest of their families.
        np.sqrt(intents[asks].max(axis=1)),
        np.sqrt(1 - doubts.max(axis=1)),
        np.sqrt(intents[FAMILY[asks]].max(axis=1)),
        intents[FAMILY[asks]].max(axis=1) / intents.max(),
        (doubts * OF_GRAMMAR[asks]).sum(axis=1),
        *describe(candidates),
        *(candidates.sources == source for source in (Source.INTENTS, Source.CHECK, Source.TITLE)),
        np.sqrt([belief.titles.get(prompt, 0) for prompt in candidates.prompts]),
        # The pair as a whole: how sure the encoder is, and how far the fetched prompts agree.
        np.linalg.norm(belief.estimate - mean),
        np.linalg.norm(shares @ likely.keys),
        np.sqrt(intents.max()),
        np.sqrt(max(belief.prompt_stems.values(), default=0)),
    ]
    for stems in (belief.prompt_stems, belief.added_stems, belief.original_stems):
        found = _look_up(stems, candidates.stems)
        columns += [np.sqrt(found.max(axis=1)), found.sum(axis=1) / np.maximum(counts, 1)]
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def _look_up(values: dict[int, float], stems: np.ndarray) -> np.ndarray:
    found = [values.get(stem, 0) for stem in stems.ravel().tolist()]
    return np.array(found, np.float32).reshape(stems.shape)
