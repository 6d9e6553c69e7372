"""The reranker: a softmax over a shortlist, linear in its signals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..index.exact import log_softmax, unit
from .shortlist import SAME_PAIR, SIGNALS, Shortlist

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
}
_PRIOR_PULL = 4.0
_SOFTNESS = 0.1  # how fast a candidate's credit falls as it turns away from the true prompt
_NEAREST_PAIR = SIGNALS.index("nearest_pair")


@dataclass(frozen=True)
class Trial:
    """A known pair, shortlisted by a fold that never saw its original."""

    shortlist: Shortlist
    truth: np.ndarray  # the true prompt's vector
    answer: int  # its place among the bank's prompts
    exactness: float  # the share of credit that only the exact prompt earns
    weight: float
    strangeness: float  # how much lower a stranger's pair would score


@dataclass(frozen=True)
class Ranker:
    weights: np.ndarray

    def __call__(self, shortlist: Shortlist) -> np.ndarray:
        """Each candidate's probability of being, or meaning, the true prompt."""
        stored = shortlist.signals[:, _NEAREST_PAIR] >= SAME_PAIR
        return np.exp(log_softmax(shortlist.signals @ self.weights + 20 * stored))

    @classmethod
    def fit(cls, trials: Sequence[Trial], mean: np.ndarray) -> "Ranker":
        from scipy.optimize import minimize

        prior = np.array([PRIOR.get(name, 0.0) for name in SIGNALS], np.float32)
        if not trials:
            return cls(prior)
        signals = np.vstack(
            [t.shortlist.signals - t.shortlist.signals.mean(axis=0) for t in trials]
        )
        spread = signals.std(axis=0) + 0.02
        signals /= spread
        credit = np.concatenate([_credit(trial, mean) for trial in trials])
        sizes = [len(trial.shortlist.prompts) for trial in trials]
        starts = np.cumsum([0, *sizes[:-1]])
        totals = np.repeat(np.add.reduceat(credit, starts), sizes)

        def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
            scores = signals @ (prior * spread + moves)
            scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
            scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
            slope = (np.exp(scores) * totals - credit) @ signals
            return _PRIOR_PULL * moves @ moves - credit @ scores, slope + 2 * _PRIOR_PULL * moves

        moves = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
        return cls((prior + moves / spread).astype(np.float32))


def _credit(trial: Trial, mean: np.ndarray) -> np.ndarray:
    """Measured from the mean prompt, so that naming the change pays and vagueness does not."""
    kinship = unit(trial.shortlist.vectors - mean) @ unit(trial.truth - mean)
    exact = trial.shortlist.prompts == trial.answer
    soft = np.exp(log_softmax(kinship / _SOFTNESS + exact))
    share = trial.exactness * exact.any()
    # A list with nothing right on it teaches little.
    return (share * exact + (1 - share) * soft) * trial.weight * max(kinship.max(), 0.05) ** 2
