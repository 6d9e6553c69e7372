"""Each intent's probability: the encoder's, corrected by the checks of the likeliest few."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..index.encoder.embedded import EmbeddedPairs
from ..index.intents.table import FAMILIES, FAMILY, ID_OF, INTENTS, NO_INTENT
from ..index.pair import CUT_OFF
from ..index.vectors.arithmetic import sigmoid
from .candidates import cached_asked
from .evidence.checks import CHECK_OF, Edits, check_intents
from .logistic import fit_logistic

# For each signal of an intent: its prior weight, and how strongly a fit is pulled back to it.
_PRIOR = {
    "logit": (1, 10),
    # Held firmly, or rewrites that half obey their prompt would teach that it hardly matters.
    "disproved": (-4, 1e4),
    "shown": (1, 1),
    "shown, in a light edit": (1, 1),
    # Held firmly, since too few of the unseen pairs show how reliable this signal is.
    "proven, and no word changed": (6, 100),
    "another family is proven": (-1, 1),  # that family explains the edits away
    "offset": (0, 1),
}
_DISPROVED, _SHOWN = 1, 2  # the positions of these two signals in _PRIOR
# Each check adds a term of its own to the weight of "shown". This pulls that term toward zero.
_OWN_PULL = 1
_CHECKED = 10  # checks are run for this many of a pair's likeliest intents
# This is added to the logit of an intent that the reply's wrapping names. It cannot be fitted,
# since no starter pair has such a wrapping.
_STATED = 5
_SHORTER = np.flatnonzero(ID_OF["shorter"] == FAMILY)
_FAMILY_NUMBER = FAMILIES.searchsorted(FAMILY[:NO_INTENT])
_HAS_CHECK = np.array([bool(intent.check) for intent in INTENTS])


@dataclass(frozen=True)
class Intents:
    """The intents that were found in a batch of pairs, with a row or an entry for each pair."""

    probabilities: np.ndarray  # (pairs, intents + 1); the last column, for NO_INTENT, is zero
    ruled_out: np.ndarray  # the same shape: whether the pair disproves the intent
    wordings: list[dict[int, str]]  # by intent, a more exact wording that its check read off


@dataclass(frozen=True)
class IntentModel:
    """A logistic regression on the encoder's logit for an intent and on what the checks found."""

    weights: np.ndarray  # (signals, intents), with the signals in the order of _PRIOR

    def predict(self, embedded: EmbeddedPairs) -> Intents:
        signals, wordings = _measure(embedded)
        found = np.zeros((len(embedded), NO_INTENT + 1), np.float32)
        ruled_out, logits = found > 0, (signals * self.weights[:, None]).sum(axis=0)
        for row, prompt in enumerate(embedded.stated):
            if prompt:
                named = list(cached_asked(prompt).intents)
                logits[row, [*named, *FAMILY[named]]] += _STATED
        found[:, :-1], ruled_out[:, :-1] = sigmoid(logits), signals[_DISPROVED]
        for row, status in enumerate(embedded.statuses):
            if status == CUT_OFF:  # such a reply is short, whatever was asked
                found[row, _SHORTER], ruled_out[row, _SHORTER] = 0, True
        # A family is at least as probable as each of its members, which follow it in the table.
        found[:, FAMILIES] = np.maximum.reduceat(found, FAMILIES, axis=1)
        for row, read in enumerate(wordings):
            # If a check proves its wording, that intent gets its family's whole probability.
            for intent in read:
                if signals[_SHOWN, row, intent] >= 1:
                    found[row, intent] = found[row, FAMILY[intent]]
        return Intents(found, ruled_out, wordings)

    @classmethod
    def fit(cls, embedded: EmbeddedPairs, labels: np.ndarray) -> "IntentModel":
        """Fit to pairs that the encoder never saw. `labels` is (pairs, intents), of 0 or 1."""
        signals = _measure(embedded)[0]
        # Leave out the intents that a pair plainly lacks: they are many, and only inform the
        # offset.
        used = (signals[0] > -6) | (signals[_SHOWN] > 0)
        starts, pulls = np.array(list(_PRIOR.values())).T
        shared, checks = signals[:, used].T, CHECK_OF.max() + 1
        own = np.eye(checks, dtype=np.float32)[CHECK_OF[np.nonzero(used)[1]]] * shared[:, [_SHOWN]]
        fitted = fit_logistic(
            np.hstack([shared, own]),
            labels[used],
            np.ones(used.sum()),
            np.append(starts, np.zeros(checks)),
            np.append(pulls, np.full(checks, _OWN_PULL)),
        )
        weights = np.tile(fitted[: len(starts), None], NO_INTENT)
        weights[_SHOWN] += fitted[len(starts) :][CHECK_OF]
        return cls(weights)


def _measure(embedded: EmbeddedPairs) -> tuple[np.ndarray, list[dict[int, str]]]:
    """The signals, of shape (signals, pairs, intents), and each pair's wordings."""
    logits, count = embedded.embeddings.intent_logits, len(embedded)
    # The encoder hardly sees a change of case or layout alone, but a check can prove one. So where
    # no word changed, every check is run.
    same_words = np.array([pair.words[0] == pair.words[1] for pair in embedded.pairs], bool)[
        :, None
    ]
    least = np.sort(logits)[:, -_CHECKED, None]
    rows, intents = (((logits >= least) | same_words) & _HAS_CHECK).nonzero()
    found, wordings = [], [dict[int, str]() for _ in range(count)]
    for row, own in groupby(zip(rows.tolist(), intents.tolist(), strict=True), itemgetter(0)):
        findings = check_intents(Edits.from_pair(embedded.pairs[row]), [i for _, i in own])
        found += [finding.strength for finding in findings.values()]
        wordings[row] = {intent: f.wording for intent, f in findings.items() if f.wording}
    strengths = np.zeros(logits.shape, np.float32)
    strengths[rows, intents] = found
    shown, is_proven = np.maximum(strengths, 0), strengths >= 1
    proven = np.add.reduceat(is_proven * sigmoid(logits), FAMILIES, axis=1)
    elsewhere = (proven.sum(axis=1, keepdims=True) - proven)[:, _FAMILY_NUMBER]
    columns = [
        logits,
        strengths < 0,
        shown,
        shown * embedded.embeddings.kept[:, None],
        is_proven & same_words,
        np.minimum(elsewhere, 1),
        np.ones_like(shown),
    ]
    return np.array(columns, np.float32), wordings
