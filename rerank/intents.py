"""Each intent's probability, from the embedding's estimate and from the intent's check."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..index.difference.pair_encoder import Embedding
from ..index.intents.asked import asked
from ..index.intents.checks import CHECK_OF, Checked
from ..index.intents.table import FAMILIES, FAMILY, NO_INTENT
from .logistic import fit_logistic, sigmoid

# The signals that all intents share: where each weight starts, and how firmly it stays there.
_PRIOR = {
    "estimate": (8, 0.1),
    "estimate up to 0.1": (25, 0.01),
    "estimate up to 0.3": (4, 0.1),
    "family": (-1, 0.1),
    "family up to 0.1": (4, 0.1),
    "family up to 0.3": (6, 0.1),
    "best other family": (-3, 0.1),
    "best other family's check": (-1, 1),  # a proven change explains the edits away
    "disproved": (-4, 1e4),  # a bank's half-obeyed pairs would teach that this hardly matters
    "shown": (1, 1),
    "shown, in a light edit": (1, 1),
    "offset": (-7, 0.1),
}
_OWN, _OWN_PULL = slice(-3, None), 0.5  # each intent has its own share of these signals' weights
_STATED = 5  # a logit, for an intent that the reply's wrapping names. No bank learns from those.
_RARELY = 40  # of the intents that a pair plainly lacks, one in so many is learned from
_FAMILY = FAMILY[:NO_INTENT]


@dataclass(frozen=True)
class IntentModel:
    weights: np.ndarray  # by intent and signal

    def __call__(self, e: Embedding) -> np.ndarray:
        return self.probabilities(e.intents, e.checked, e.stated)

    def probabilities(self, estimates: np.ndarray, checked: Checked, stated: str) -> np.ndarray:
        """By intent, with a zero for NO_INTENT."""
        logits = np.vecdot(_signals(estimates, checked), self.weights)
        if stated:
            named = list(asked(stated).intents)
            logits[[*named, *FAMILY[named]]] += _STATED
        probabilities = sigmoid(logits)
        np.maximum.at(probabilities, _FAMILY, probabilities.copy())  # a family holds its members
        for intent in checked.wordings:  # and a check that is sure of its specifics picks one
            if checked.strengths[CHECK_OF[intent]] >= 1:
                probabilities[intent] = probabilities[FAMILY[intent]]
        return np.append(probabilities, np.float32(0))

    @classmethod
    def fit(
        cls, estimates: np.ndarray, checked: Sequence[Checked], labels: np.ndarray
    ) -> "IntentModel":
        """From the estimates that known pairs get when each is left out."""
        from scipy import sparse

        pairs = np.arange(len(labels))[:, None] + np.arange(NO_INTENT)
        shown = np.array([pair.strengths > 0 for pair in checked])[:, CHECK_OF]
        telling = (labels > 0) | (estimates > 0.04) | shown
        used = telling | (pairs % _RARELY == 0)
        rows = zip(estimates, checked, used, strict=True)
        shared = np.vstack([_signals(estimate, pair)[mask] for estimate, pair, mask in rows])
        intent = sparse.eye_array(NO_INTENT, format="csr")[np.nonzero(used)[1]]
        own = [intent * signal[:, None] for signal in shared[:, _OWN].T]
        starts, pulls = np.array(list(_PRIOR.values())).T
        count = len(own) * NO_INTENT
        fitted = fit_logistic(
            sparse.hstack([sparse.csr_array(shared), *own]),
            labels[used],
            np.where(telling, 1.0, _RARELY)[used],
            np.append(starts, np.zeros(count)),
            np.append(pulls, np.full(count, _OWN_PULL)),
        )
        weights = np.tile(fitted[: len(starts)], (NO_INTENT, 1))
        weights[:, _OWN] += fitted[len(starts) :].reshape(-1, NO_INTENT).T
        return cls(weights)


def _signals(estimates: np.ndarray, checked: Checked) -> np.ndarray:
    """A row for each intent, in the order of _PRIOR."""
    family, strength = estimates[_FAMILY], checked.strengths[CHECK_OF]
    shown = strength.clip(0)
    columns = [np.minimum(signal, top) for signal in (estimates, family) for top in (2, 0.1, 0.3)]
    proven = np.zeros(NO_INTENT, np.float32)
    np.maximum.at(proven, _FAMILY, (shown >= 1) * (3 * estimates).clip(0, 1))
    columns += [_best_other(family, estimates), _best_other(proven[_FAMILY], proven)]
    columns += [strength < 0, shown, shown * checked.kept]
    return np.array([*columns, np.ones(NO_INTENT)], np.float32).T


def _best_other(own: np.ndarray, by_family: np.ndarray) -> np.ndarray:
    second, best = np.sort(by_family[FAMILIES])[-2:]
    return np.where(own >= best, second, best)
