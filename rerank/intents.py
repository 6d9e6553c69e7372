"""Each intent's probability: the encoder's, corrected by the checks of the likeliest few."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..index.encoder.changes import Changes
from ..index.intents.table import FAMILIES, FAMILY, ID_OF, INTENTS, NO_INTENT
from ..index.pair import CUT_OFF
from ..index.vectors.arithmetic import sigmoid
from .candidates import cached_asked
from .evidence.checks import CHECK_OF, Edits, check_intents
from .logistic import fit_logistic

# The signals of an intent: where each weight starts, and how firmly it stays there.
_PRIOR = {
    "logit": (1, 10),
    "disproved": (-4, 1e4),  # half-obeyed pairs would teach that this hardly matters
    "shown": (1, 1),
    "shown, in a light edit": (1, 1),
    "proven, and no word changed": (6, 100),  # few unseen pairs show how sure this is
    "another family is proven": (-1, 1),  # which explains the edits away
    "offset": (0, 1),
}
_DISPROVED, _SHOWN = 1, 2  # their places among the signals
_OWN_PULL = 1  # each check has its own share of the weight of "shown", and this pulls it to zero
_CHECKED = 10  # the likeliest intents of a pair, whose checks are run
_STATED = 5  # a logit, for an intent that the reply's wrapping names. No starter pair has one.
_SHORTER = np.flatnonzero(ID_OF["shorter"] == FAMILY)
_FAMILY_NUMBER = FAMILIES.searchsorted(FAMILY[:NO_INTENT])
_HAS_CHECK = np.array([bool(intent.check) for intent in INTENTS])


@dataclass(frozen=True)
class Intents:
    """A row or an entry for each pair."""

    probabilities: np.ndarray  # by intent, with a zero for NO_INTENT
    ruled_out: np.ndarray  # in the same form: whether the pair disproves it
    wordings: list[dict[int, str]]  # by intent, where its check read a more exact one off the pair


@dataclass(frozen=True)
class IntentModel:
    weights: np.ndarray  # by signal, in the order of _PRIOR, and by intent

    def predict(self, changes: Changes) -> Intents:
        signals, wordings = _measure(changes)
        found = np.zeros((len(changes), NO_INTENT + 1), np.float32)
        ruled_out, logits = found > 0, (signals * self.weights[:, None]).sum(axis=0)
        for row, prompt in enumerate(changes.stated):
            if prompt:
                named = list(cached_asked(prompt).intents)
                logits[row, [*named, *FAMILY[named]]] += _STATED
        found[:, :-1], ruled_out[:, :-1] = sigmoid(logits), signals[_DISPROVED]
        for row, status in enumerate(changes.statuses):
            if status == CUT_OFF:  # such a reply is short, whatever was asked
                found[row, _SHORTER], ruled_out[row, _SHORTER] = 0, True
        # A family holds its members, which follow it in the table.
        found[:, FAMILIES] = np.maximum.reduceat(found, FAMILIES, axis=1)
        for row, read in enumerate(wordings):
            for intent in read:  # a check that is sure of its specifics picks the family's member
                if signals[_SHOWN, row, intent] >= 1:
                    found[row, intent] = found[row, FAMILY[intent]]
        return Intents(found, ruled_out, wordings)

    @classmethod
    def fit(cls, changes: Changes, labels: np.ndarray) -> "IntentModel":
        """From pairs that the encoder never saw. `labels` has a 0 or 1 by pair and intent."""
        signals = _measure(changes)[0]
        # The intents that a pair plainly lacks are many, and would only steady the offset.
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


def _measure(changes: Changes) -> tuple[np.ndarray, list[dict[int, str]]]:
    """The signals, of shape (signals, pairs, intents), and each pair's wordings."""
    logits, count = changes.embeddings.intent_logits, len(changes)
    # The encoder hardly sees a change of case or layout alone, and a check proves it.
    same_words = np.array([pair.words[0] == pair.words[1] for pair in changes.pairs], bool)[:, None]
    least = np.sort(logits)[:, -_CHECKED, None]
    rows, intents = (((logits >= least) | same_words) & _HAS_CHECK).nonzero()
    found, wordings = [], [dict[int, str]() for _ in range(count)]
    for row, own in groupby(zip(rows.tolist(), intents.tolist(), strict=True), itemgetter(0)):
        findings = check_intents(Edits.from_pair(changes.pairs[row]), [i for _, i in own])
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
        shown * changes.embeddings.kept[:, None],
        is_proven & same_words,
        np.minimum(elsewhere, 1),
        np.ones_like(shown),
    ]
    return np.array(columns, np.float32), wordings
