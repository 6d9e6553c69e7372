"""The reranker: which candidate makes the best answer, and how likely it is to be usable.

Its main signal is the candidate's mean grade against the fetched prompts, by their probability
(minimum Bayes risk). So a specific prompt wins where the probability gathers on it, and a plain
wording where it is spread over a family.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...index.encoder.weights import prompt_space
from ...index.intents.checks import OF_GRAMMAR
from ...index.intents.table import FAMILY, NO_INTENT
from ...index.vectors.arithmetic import log_softmax, logit, sigmoid, top, unit
from ...index.vectors.sparse import PADDING
from ..candidates import Candidates, Source
from ..fusion import Belief
from ..logistic import fit_logistic
from .grader import NEAR, USABLE, WRONG, Grader, describe

_LIKELY = 32  # fetched prompts, that stand in for the true one
# The next five were tuned on model-labelled answers to the dev files.
_PLAIN_WEIGHT = 0.5  # of the intents' own opinion, against that of the fetched prompts
# The worth of an answer in the right direction, where a usable one is worth 1. Higher gives safer
# and vaguer answers.
_NEAR_WORTH = 0.45
# The weights start with this on the mean worth and nothing on the rest, and are pulled back there.
_START, _PULL = 20, 10
# Real small models repeat their prompt in a title more often than the unseen pairs do.
_TITLE_BONUS = 6
_CALIBRATED = 3  # the best candidates of each pair, whose chances are learned from
# No starter pair is stored or states its prompt, so these chances cannot be learned. A stated
# prompt is doubted a little, since a reply can misname its job.
_GIVEN = {Source.STATED: 0.85, Source.STORED: 0.99}


class Ranking(NamedTuple):
    """An entry in each for each candidate."""

    merits: np.ndarray  # the highest is the answer
    chances: np.ndarray  # of being usable


@dataclass(frozen=True)
class Reranker:
    """Both the merit and the logit of the chance are linear in the features of `measure`."""

    grader: Grader
    merit_weights: np.ndarray
    chance_weights: np.ndarray

    def predict(self, belief: Belief, candidates: Candidates) -> Ranking:
        features = measure(belief, candidates, self.grader)
        merits = features @ self.merit_weights + _TITLE_BONUS * (candidates.sources == Source.TITLE)
        chances = sigmoid(features @ self.chance_weights)
        for source, chance in _GIVEN.items():
            if source is Source.STATED or belief.pairs == 1:
                given = candidates.sources == source
                merits[given], chances[given] = merits.max() + 1, chance
        return Ranking(merits, chances)

    @classmethod
    def fit(
        cls, grader: Grader, features: Sequence[np.ndarray], grades: Sequence[np.ndarray]
    ) -> "Reranker":
        """For each pair, `measure` of its candidates, and their grades against its true prompt."""
        merit_weights = _fit_merits(features, list(map(_worth, grades)))
        best = [top(rows @ merit_weights, _CALIBRATED) for rows in features]
        chosen = np.vstack([rows[at] for rows, at in zip(features, best, strict=True)])
        usable = np.concatenate([rows[at, USABLE] for rows, at in zip(grades, best, strict=True)])
        start = np.zeros(chosen.shape[1])
        return cls(
            grader, merit_weights, fit_logistic(chosen, usable, np.ones(len(usable)), start, 3)
        )


def _worth(grades: np.ndarray) -> np.ndarray:
    return grades[:, USABLE] + _NEAR_WORTH * grades[:, NEAR]


def _fit_merits(features: Sequence[np.ndarray], worths: Sequence[np.ndarray]) -> np.ndarray:
    """Maximize the worth of an answer that is drawn by the softmax of the merits."""
    from scipy.optimize import minimize

    counts = np.array(list(map(len, worths)))
    listed = np.arange(counts.max()) < counts[:, None]
    table = np.zeros((*listed.shape, features[0].shape[1]), np.float32)
    gains = np.zeros(listed.shape, np.float32)
    table[listed] = np.vstack([rows - rows.mean(axis=0) for rows in features])
    gains[listed], spread = np.concatenate(worths), table[listed].std(axis=0) + 0.02
    table /= spread
    start = _START * spread * (np.arange(len(spread)) == 0)

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        merits = np.where(listed, table @ (start + moves).astype(np.float32), -1e4)
        shares = np.exp(log_softmax(merits))
        expected = (shares * gains).sum(axis=1, keepdims=True)
        slope = np.tensordot(shares * (gains - expected), table)
        return float(_PULL * moves @ moves - expected.sum()), 2 * _PULL * moves - slope

    moves = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
    return ((start + moves) / spread).astype(np.float32)


def measure(belief: Belief, candidates: Candidates, grader: Grader) -> np.ndarray:
    """The reranker's features, of shape (candidates, features)."""
    likely, shares = _likely_prompts(belief, candidates)
    mean_grades = shares @ grader.predict(candidates, likely)
    mean, intents, asks = prompt_space().mean, belief.intents, candidates.asks
    by_query, is_asked = candidates.keys @ belief.query, asks != NO_INTENT
    directions, counts = unit(candidates.vectors - mean), (candidates.stems != PADDING).sum(axis=1)
    doubts = is_asked * (1 - intents[asks])
    columns = [
        _worth(mean_grades),
        logit(mean_grades[:, USABLE]),
        logit(mean_grades[:, WRONG]),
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
        1,
        np.linalg.norm(belief.estimate - mean),
        np.linalg.norm(shares @ likely.keys),
        np.sqrt(intents.max()),
        np.sqrt(max(belief.prompt_stems.values(), default=0)),
    ]
    for stems in (belief.prompt_stems, belief.added_stems, belief.original_stems):
        found = _look_up(stems, candidates.stems)
        columns += [np.sqrt(found.max(axis=1)), found.sum(axis=1) / np.maximum(counts, 1)]
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)


def _likely_prompts(belief: Belief, candidates: Candidates) -> tuple[Candidates, np.ndarray]:
    """What stands in for the true prompt, and each one's probability.

    The fetched prompts and the plain wordings of the intents are two opinions, and both count.
    """
    fetched = belief.candidates.take(top(belief.candidates.probabilities, _LIKELY))
    is_plain = np.isin(candidates.sources, [Source.INTENTS, Source.CHECK])
    plain = candidates.take(np.flatnonzero(is_plain & (candidates.asks[:, 1] == NO_INTENT)))
    intents = plain.asks[:, 0]
    # A family's probability is parted among its wordings and those of its members.
    own, families = belief.intents[intents], FAMILY[intents]
    shares = own / (np.bincount(families, own)[families] + 1e-9) * belief.intents[families]
    shares = np.append(fetched.probabilities / fetched.probabilities.sum(), _PLAIN_WEIGHT * shares)
    return Candidates.joined([fetched, plain]), (shares / shares.sum()).astype(np.float32)


def _look_up(values: dict[int, float], stems: np.ndarray) -> np.ndarray:
    found = [values.get(stem, 0) for stem in stems.ravel().tolist()]
    return np.array(found, np.float32).reshape(stems.shape)
