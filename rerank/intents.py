"""Each intent's probability, from the embedding's estimate and from the intent's check."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..index.difference.pair_encoder import Embeddings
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
_PLACE = FAMILIES.searchsorted(_FAMILY)  # of each intent's family among the families


@dataclass(frozen=True)
class IntentModel:
    weights: np.ndarray  # by intent and signal

    def __call__(self, e: Embeddings) -> np.ndarray:
        return self.probabilities(e.intents, e.checked, e.stated)

    def probabilities(
        self, estimates: np.ndarray, checked: Sequence[Checked], stated: Sequence[str] = ()
    ) -> np.ndarray:
        """By pair and intent, with a zero for NO_INTENT."""
        logits = (_signals(estimates, checked) * self.weights.T[:, None]).sum(axis=0)
        for row, prompt in zip(logits, stated, strict=False):
            if prompt:
                named = list(asked(prompt).intents)
                row[[*named, *FAMILY[named]]] += _STATED
        found = np.zeros((len(logits), NO_INTENT + 1), np.float32)
        found[:, :-1] = sigmoid(logits)
        found[:, FAMILIES] = _by_family(found)  # a family holds its members
        for row, pair in zip(found, checked, strict=True):
            for intent in pair.wordings:  # and a check that is sure of its specifics picks one
                if pair.strengths[CHECK_OF[intent]] >= 1:
                    row[intent] = row[FAMILY[intent]]
        return found

    @classmethod
    def fit(
        cls, estimates: np.ndarray, checked: Sequence[Checked], labels: np.ndarray
    ) -> "IntentModel":
        """From the estimates that known pairs get when they are held out."""
        from scipy import sparse

        pairs = np.arange(len(labels))[:, None] + np.arange(NO_INTENT)
        shown = np.array([pair.strengths > 0 for pair in checked])[:, CHECK_OF]
        telling = (labels > 0) | (estimates > 0.04) | shown
        used = telling | (pairs % _RARELY == 0)
        shared = _signals(estimates, checked)[:, used].T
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


def _signals(estimates: np.ndarray, checked: Sequence[Checked]) -> np.ndarray:
    """By signal, in the order of _PRIOR, then by pair and by intent."""
    strength = np.array([pair.strengths for pair in checked])[:, CHECK_OF]
    kept = np.array([[pair.kept] for pair in checked], np.float32)
    family, shown = estimates[:, _FAMILY], np.maximum(strength, 0)
    columns = [np.minimum(signal, top) for signal in (estimates, family) for top in (2, 0.1, 0.3)]
    proven = _by_family((shown >= 1) * np.minimum(3 * np.maximum(estimates, 0), 1))
    columns += [_best_other(estimates[:, FAMILIES]), _best_other(proven)]
    columns += [strength < 0, shown, shown * kept, np.ones_like(shown)]
    return np.array(columns, np.float32)


def _by_family(by_intent: np.ndarray) -> np.ndarray:
    """The most in each. A family's members follow it in the table."""
    return np.maximum.reduceat(by_intent, FAMILIES, axis=1)


def _best_other(by_family: np.ndarray) -> np.ndarray:
    """For each intent, the most in any family but its own."""
    ordered = np.sort(by_family)
    second, best = ordered[:, -2:-1], ordered[:, -1:]
    return np.where(by_family >= best, second, best)[:, _PLACE]
