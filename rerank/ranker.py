"""The reranker: a softmax over a shortlist, linear in its signals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..index.bank.candidates import Shortlist
from ..index.difference.pair_encoder import Embedding
from ..index.vectors.arithmetic import log_softmax, unit
from .signals import Signals

# Where the weights stay when a bank is too small to move them.
PRIOR = {
    "direction": 2.0,
    "whitened": 4.0,
    "class": 0.3,
    "votes": 1.5,
    "nearest_pair": 6.0,
    "meaning_fit": 1.5,
    "shape_fit": 0.7,
    "best_word": 1.5,
    "word_likeness": 1.0,
    "forest": 3.0,
    "intent": 0.2,
    "family": 0.2,
    "says_specifics": 4.0,
    "says_stated": 8.0,
}
# Both were tuned with `bench quality` on the dev files.
_PRIOR_PULL = 4.0  # higher steadies a small bank's weights, and lets it learn less
_SOFTNESS = 0.1  # higher credits near misses, lower only the true prompt
_STORED = 20  # a logit that no signal outweighs


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """A known pair, shortlisted by a fold that never saw its original."""

    embedding: Embedding
    shortlist: Shortlist
    intents: np.ndarray
    signals: Signals
    true_vector: np.ndarray
    true_id: int
    true_asks: np.ndarray
    exactness: float  # the share of credit that only the exact prompt earns
    weight: float
    own: bool  # whether it is the user's, not the starter bank's


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, float]  # by signal

    def __call__(self, shortlist: Shortlist, signals: Signals) -> np.ndarray:
        """Each candidate's probability of being, or meaning, the true prompt."""
        scores = _matrix(signals, self.weights) @ np.fromiter(self.weights.values(), np.float32)
        return np.exp(log_softmax(scores + _STORED * shortlist.stored))

    @classmethod
    def fit(cls, held_out: Sequence[HeldOut], mean: np.ndarray) -> "Ranker":
        from scipy.optimize import minimize

        if not held_out:
            return cls(PRIOR)
        priors = dict.fromkeys(held_out[0].signals, 0.0) | PRIOR
        prior = np.fromiter(priors.values(), np.float32)
        matrices = (_matrix(pair.signals, priors) for pair in held_out)
        signals = np.vstack([matrix - matrix.mean(axis=0) for matrix in matrices])
        spread = signals.std(axis=0) + 0.02
        signals /= spread
        credit = np.concatenate([_credit(pair, mean) for pair in held_out])
        sizes = [len(pair.shortlist.ids) for pair in held_out]
        starts = np.cumsum([0, *sizes[:-1]])
        totals = np.repeat(np.add.reduceat(credit, starts), sizes)

        def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
            scores = signals @ (prior * spread + moves)
            scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
            scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
            slope = (np.exp(scores) * totals - credit) @ signals
            return _PRIOR_PULL * moves @ moves - credit @ scores, slope + 2 * _PRIOR_PULL * moves

        moves = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
        weights = (prior + moves / spread).astype(np.float32)
        return cls(dict(zip(priors, weights.tolist(), strict=True)))


def _matrix(signals: Signals, names: Iterable[str]) -> np.ndarray:
    """A row for each candidate."""
    return np.array([signals[name] for name in names], np.float32).T


def _credit(pair: HeldOut, mean: np.ndarray) -> np.ndarray:
    """Measured from the mean prompt, so that naming the change pays and vagueness does not."""
    likeness = unit(pair.shortlist.vectors - mean) @ unit(pair.true_vector - mean)
    exact = pair.shortlist.ids == pair.true_id
    soft = np.exp(log_softmax(likeness / _SOFTNESS + exact))
    share = pair.exactness * exact.any()
    # A list with nothing right on it teaches little.
    return (share * exact + (1 - share) * soft) * pair.weight * max(likeness.max(), 0.05) ** 2
