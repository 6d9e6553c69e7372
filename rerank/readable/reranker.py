"""The reranker: which candidate makes the best answer, and how likely it is to be usable.

Its main signal is the candidate's mean grade against the fetched prompts, weighted by their
probability (minimum Bayes risk). So a specific prompt wins where the probability gathers on it, and
a plain wording where it is spread over a family.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...index.encoder.weights import prompt_space
from ...index.intents.table import FAMILY, NO_INTENT
from ...index.vectors.arithmetic import (
    by_intent,
    by_row,
    dots,
    lengths,
    log_softmax,
    logit,
    sigmoid,
    top,
)
from ..beliefs import Beliefs
from ..candidates import Candidates, Source
from ..logistic import fit_logistic
from .grader import Grader
from .proposals import PLAIN

# The next six were tuned on model-labelled answers to the dev files.
_PLAIN_WEIGHT = 0.7  # how much the plain wordings count as likely prompts; fetched ones count 1
# The worth of an answer in the right direction, where a usable one is worth 1. Higher gives safer
# and vaguer answers.
_NEAR_WORTH = 0.5
_CLOSENESS_WORTH = 0.5  # the weight of closeness, which decides among wordings of one request
# The fit starts with a weight of _START on the mean worth and zero on every other feature. _PULL is
# the L2 penalty on leaving that start.
_START, _PULL = 20, 10
# This is added to the merit of a prompt made from a title. Real small models repeat their prompt in
# a title more often than the starter bank's unseen pairs do.
_TITLE_BONUS = 6
_CALIBRATED = 3  # the chance is fitted on this many of each pair's best candidates
# No starter pair is stored or states its prompt, so these chances cannot be learned. A stated
# prompt is doubted a little, since a reply can misname its job.
_IF_STATED, _IF_STORED = 0.85, 0.99
_MARKED = np.array([Source.INTENTS, Source.CHECK, Source.TITLE])  # each has an indicator feature


class Lineup(NamedTuple):
    """What each belief's answer is chosen from: its fetched prompts, and then the proposals."""

    candidates: Candidates  # (rows, candidates), as are the next two
    allowed: np.ndarray  # whether it may be an answer
    # For a prompt made from a title, the mean probability that the true prompt held its words. It
    # is zero for any other.
    title_shares: np.ndarray
    fused: np.ndarray  # each belief's fused vector, compact


@dataclass(frozen=True)
class Reranker:
    """Two linear models on the features of `measure`: for the merit, and for the chance's logit."""

    grader: Grader
    weights: np.ndarray  # (2, features): for the merit, and for the chance

    def predict(
        self, beliefs: Beliefs, lineup: Lineup, answers: Candidates | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's merit, and its chance of being usable. Both are (rows, candidates).

        The highest merit makes the answer. If `answers` are given, they are judged in place of the
        lineup's own candidates.
        """
        merits, logits = (self.weights @ measure(beliefs, lineup, self.grader, answers)).swapaxes(
            0, 1
        )
        sources, chances = (answers or lineup.candidates).sources, sigmoid(logits)
        merits += _TITLE_BONUS * (sources == Source.TITLE)
        stated = sources == Source.STATED
        stored = (sources == Source.STORED) & (beliefs.pairs == 1)[:, None]
        merits[stated], merits[stored] = 1e3, 2e3
        chances[stated], chances[stored] = _IF_STATED, _IF_STORED
        return merits, chances

    @classmethod
    def fit(
        cls,
        grader: Grader,
        features: np.ndarray,
        allowed: np.ndarray,
        wrong: np.ndarray,
        usable: np.ndarray,
        closeness: np.ndarray,
    ) -> "Reranker":
        """Fit both models to pairs whose true prompts are known.

        `features` is from `measure`: (pairs, features, candidates). The other arrays are (pairs,
        candidates), and three of them compare a candidate with the true prompt. `wrong` and
        `usable` are those grades' probabilities, and `closeness` is the score plus the cosine
        measured from the mean prompt.
        """
        features = features.swapaxes(1, 2)
        for_merit = _fit_merits(
            features, allowed, _worth(wrong, usable) + _CLOSENESS_WORTH * closeness
        )
        best = top(np.where(allowed, features @ for_merit, -np.inf), _CALIBRATED)
        at = np.arange(len(best)).repeat(_CALIBRATED), best.ravel()
        start = np.zeros(features.shape[2])
        for_chance = fit_logistic(features[at], usable[at], allowed[at], start, 3)
        return cls(grader, np.array([for_merit, for_chance]))


def _worth(wrong: np.ndarray, usable: np.ndarray) -> np.ndarray:
    return usable + _NEAR_WORTH * (1 - wrong - usable)


def _fit_merits(features: np.ndarray, allowed: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The weights that maximize the expected gain of an answer drawn by the merits' softmax.

    `features` is (pairs, candidates, features). `allowed` and `gains` are (pairs, candidates).
    """
    from scipy.optimize import minimize

    table = features - features.mean(axis=1, keepdims=True, where=allowed[..., None])
    spread = table[allowed].std(axis=0) + 0.02
    table = np.ascontiguousarray(table / spread)
    start = _START * spread * (np.arange(len(spread)) == 0)

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        merits = np.where(allowed, table @ (start + moves).astype(np.float32), -1e4)
        shares = np.exp(log_softmax(merits))
        expected = (shares * gains).sum(axis=1, keepdims=True)
        slope = np.tensordot(shares * (gains - expected), table)
        return float(_PULL * moves @ moves - expected.sum()), 2 * _PULL * moves - slope

    moves = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
    return ((start + moves) / spread).astype(np.float32)


def measure(
    beliefs: Beliefs, lineup: Lineup, grader: Grader, answers: Candidates | None = None
) -> np.ndarray:
    """The reranker's features, of shape (rows, features, candidates)."""
    candidates, (likely, shares) = answers or lineup.candidates, _likely_prompts(beliefs, lineup)
    wrong, usable = (dots(grades, shares) for grades in grader.predict(candidates, likely))
    centre, likely_key = prompt_space().centre, by_row(shares, likely.keys)
    estimates, fused = beliefs.estimates - centre, lineup.fused - centre
    sureness, likeliest = lengths(estimates), beliefs.intents.max(axis=1, keepdims=True)

    def along(offsets: np.ndarray) -> np.ndarray:
        products = dots(candidates.vectors, offsets) - np.vecdot(offsets, centre)[:, None]
        return products / candidates.distances

    doubts = (candidates.asks != NO_INTENT).mT * (1 - by_intent(beliefs.intents, candidates.asks))
    words = beliefs.prompt_stems.at(candidates.stems.mT)
    by_candidate = [
        _worth(wrong, usable),
        logit(usable),
        logit(wrong),
        dots(candidates.keys, beliefs.queries),
        along(estimates / sureness),
        along(fused),
        np.sqrt(1 - doubts.max(axis=1)),  # the probability of its least likely intent
        # The probability that the prompt held its keywords: the highest, and the mean.
        np.sqrt(words.max(axis=1)),
        words.sum(axis=1) / np.maximum(candidates.term_roots[..., 2], 1) ** 2,
        0 * wrong if answers else np.sqrt(lineup.title_shares),
    ]
    # These describe the whole pair: how sure the encoder is, and how far the fetched prompts agree.
    likeliest_word = beliefs.prompt_stems.shares[:, :1]
    by_pair = np.array([sureness**0, sureness, lengths(likely_key), likeliest, likeliest_word])
    blocks = [
        np.array(by_candidate).swapaxes(0, 1),
        candidates.traits.mT,
        candidates.sources[:, None] == _MARKED[:, None],
        np.sqrt(by_pair).swapaxes(0, 1).repeat(wrong.shape[1], axis=2),
    ]
    return np.concatenate(blocks, axis=1, dtype=np.float32)


def _likely_prompts(beliefs: Beliefs, lineup: Lineup) -> tuple[Candidates, np.ndarray]:
    """The prompts that stand in for the true one, and their probabilities: (rows, KEPT + PLAIN).

    They are the fetched prompts and the intents' plain wordings. Those are two separate opinions,
    so both count.
    """
    likely = lineup.candidates.select(np.s_[:, : beliefs.ids.shape[1] + PLAIN])
    rows, intents = np.arange(len(beliefs))[:, None], likely.asks[:, -PLAIN:, 0]
    # A family's probability is divided among its wordings and those of its members.
    own, families = beliefs.intents[rows, intents], FAMILY[intents]
    totals = dots(families[..., None] == families[:, None], own) + np.float32(1e-9)
    plain = _PLAIN_WEIGHT * own / totals * beliefs.intents[rows, families]
    shares = np.concatenate([beliefs.probabilities, plain], axis=1)
    return likely, shares / shares.sum(axis=1, keepdims=True)
