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

# The starter bank's fit begins at these weights. A user's bank begins at the result of that fit.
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
# The next two were tuned with `bench quality` on the dev files.
_PRIOR_PULL = 4.0  # higher keeps a small bank's weights steadier, but lets it learn less
_SOFTNESS = 0.1  # higher gives credit to near misses, and lower only to the true prompt
_STORED = 20  # added to the logit of a stored pair's prompt, so that no signal outweighs it
_NEVER = np.float32(-1e4)  # the logit of a gap in a shortlist


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """Pairs with known prompts, and their shortlists from a fit that never saw their originals."""

    shortlists: Shortlists
    true_ids: np.ndarray  # NO_PROMPT where the bank lacks the true prompt
    truths: Candidates  # (pairs, 1): the true prompts
    exactness: np.ndarray  # the share of credit that only the exact prompt earns


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, float]  # by signal

    def predict(self, lists: Shortlists) -> np.ndarray:
        """How likely each candidate is to be, or mean, the true prompt: (pairs, candidates)."""
        weights = np.fromiter(self.weights.values(), np.float32)
        signals = _stacked(measure_signals(lists), self.weights)
        scores = (signals * weights[:, None, None]).sum(axis=0)
        scores[lists.stored] += _STORED
        return np.exp(log_softmax(np.where(lists.ids == NO_PROMPT, _NEVER, scores)))

    def by_pairs_alone(self) -> "Ranker":
        """A copy without the signals that compare a prompt's text with the encoder's output."""
        return Ranker(self.weights | dict.fromkeys(_OF_THE_PROMPT, 0.0))

    def fit(self, held_out: Sequence[HeldOut], share: float = 1) -> "Ranker":
        """Refit to held-out pairs. The weights move only a `share` of the way to the best fit."""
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
    """A fold's signals, its mask of real candidates, and their credit, each padded to `width`.

    Folds differ in width. `signals` comes as (signals, pairs, candidates) and is returned as
    (pairs, width, signals). The other two results are (pairs, width).
    """
    signals = np.moveaxis(signals, 0, -1).astype(float)
    parts = [signals, fold.shortlists.ids != NO_PROMPT, _credit(fold)]
    more = (0, 0), (0, width - signals.shape[1]), (0, 0)
    return [np.pad(part, more[: part.ndim]) for part in parts]


def _credit(fold: HeldOut) -> np.ndarray:
    """The soft training labels: how much credit each candidate earns, as (pairs, candidates).

    Likeness to the true prompt is measured from the mean prompt, so that a candidate earns credit
    by naming the change and not by being vague.
    """
    ids, prompts = fold.shortlists.ids, fold.shortlists.prompts
    centred = (unit(v - prompts.centre) for v in (prompts.compact[ids], fold.truths.vectors))
    likeness = np.where(ids == NO_PROMPT, _NEVER, np.vecdot(*centred))
    exact = (ids == fold.true_ids[:, None]) & (ids != NO_PROMPT)
    soft = np.exp(log_softmax(likeness / _SOFTNESS + exact))
    share = (fold.exactness * exact.any(axis=1))[:, None]
    # A shortlist in which every candidate misses teaches little, so it weighs less.
    worth = likeness.max(axis=1, keepdims=True).clip(0.05) ** 2
    return (share * exact + (1 - share) * soft) * worth
