"""How likely each fetched prompt is the true one: a softmax that is linear in its signals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..index.bank.prompt_index import NO_PROMPT
from ..index.vectors.arithmetic import log_softmax, unit
from .candidates import Candidates
from .shortlists import Shortlists
from .signals import Signals, measure_signals

# Where the starter bank's weights start. A user's bank starts from where those end.
PRIOR = {
    "query": 0.7,
    "prior": 0.5,
    "direction": 2.0,
    "class": 0.7,
    "votes": 1.0,
    "prompt_words": 2.0,
    "intent": 0.1,
    "says_specifics": 4.0,
    "says_stated": 8.0,
}
_OF_THE_PROMPT = ("query", "direction", "prompt_words", "intent")
# Both were tuned with `bench quality` on the dev files.
_PRIOR_PULL = 4.0  # higher steadies a small bank's weights, and lets it learn less
_SOFTNESS = 0.1  # higher credits near misses, lower only the true prompt
_STORED = 20  # a logit that no signal outweighs
_NEVER = np.float32(-1e4)  # the logit of a gap in a shortlist


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """Known pairs, shortlisted by a fold that never saw their originals."""

    shortlists: Shortlists
    true_ids: np.ndarray  # NO_PROMPT where the bank lacks the true prompt
    truths: Candidates  # (pairs, 1)
    exactness: np.ndarray  # the share of credit that only the exact prompt earns


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, float]  # by signal

    def predict(self, lists: Shortlists) -> np.ndarray:
        """Each candidate's probability of being, or meaning, the true prompt."""
        weights = np.fromiter(self.weights.values(), np.float32)
        signals = _stacked(measure_signals(lists), self.weights)
        scores = (signals * weights[:, None, None]).sum(axis=0)
        scores[lists.stored] += _STORED
        return np.exp(log_softmax(np.where(lists.ids == NO_PROMPT, _NEVER, scores)))

    def by_pairs_alone(self) -> "Ranker":
        """With no weight on what a prompt's wording means to the encoder."""
        return Ranker(self.weights | dict.fromkeys(_OF_THE_PROMPT, 0.0))

    def fit(self, held_out: Sequence[HeldOut], share: float = 1) -> "Ranker":
        """The weights, moved by a `share` of what these pairs justify."""
        if not held_out:
            return self
        from scipy.optimize import minimize

        measured = [measure_signals(fold.shortlists) for fold in held_out]
        priors = dict.fromkeys(measured[0], 0.0) | self.weights
        prior = np.fromiter(priors.values(), np.float32)
        width = max(fold.shortlists.ids.shape[1] for fold in held_out)
        parts = map(partial(_padded, width), held_out, (_stacked(own, priors) for own in measured))
        signals, listed, credit = map(np.concatenate, zip(*parts, strict=True))
        signals -= signals.mean(axis=1, keepdims=True, where=listed[..., None])
        spread = signals[listed].std(axis=0) + 0.02
        signals /= spread
        totals = credit.sum(axis=1, keepdims=True)

        def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(np.where(listed, signals @ (prior * spread + moves), _NEVER))
            slope = np.tensordot(np.exp(logs) * totals - credit, signals)
            value = _PRIOR_PULL * moves @ moves - (credit * logs).sum()
            return value, slope + 2 * _PRIOR_PULL * moves

        moves = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
        weights = (prior + share * moves / spread).astype(np.float32)
        return Ranker(dict(zip(priors, weights.tolist(), strict=True)))


def _stacked(signals: Signals, names: Iterable[str]) -> np.ndarray:
    return np.array([signals[name] for name in names], np.float32)


def _padded(width: int, fold: HeldOut, signals: np.ndarray) -> list[np.ndarray]:
    """The signals, the places that hold a candidate, and their credit. Folds differ in width."""
    signals = np.moveaxis(signals, 0, -1).astype(float)
    parts = [signals, fold.shortlists.ids != NO_PROMPT, _credit(fold)]
    more = (0, 0), (0, width - signals.shape[1]), (0, 0)
    return [np.pad(part, more[: part.ndim]) for part in parts]


def _credit(fold: HeldOut) -> np.ndarray:
    """Measured from the mean prompt, so that naming the change pays and vagueness does not."""
    ids, prompts = fold.shortlists.ids, fold.shortlists.prompts
    centred = (unit(v - prompts.centre) for v in (prompts.compact[ids], fold.truths.vectors))
    likeness = np.where(ids == NO_PROMPT, _NEVER, np.vecdot(*centred))
    exact = (ids == fold.true_ids[:, None]) & (ids != NO_PROMPT)
    soft = np.exp(log_softmax(likeness / _SOFTNESS + exact))
    share = (fold.exactness * exact.any(axis=1))[:, None]
    worth = likeness.max(axis=1, keepdims=True).clip(0.05) ** 2  # a list of misses teaches little
    return (share * exact + (1 - share) * soft) * worth
