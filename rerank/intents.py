"""Each intent's probability: the encoder's, corrected by the checks of the likeliest few."""

from dataclasses import dataclass

import numpy as np

from ..index.encoder.changes import Changes
from ..index.intents.asked import asked
from ..index.intents.checks import CHECK_OF, Edits, check_intents
from ..index.intents.table import FAMILIES, FAMILY, ID_OF, INTENTS, NO_INTENT
from ..index.text.pair import CUT_OFF
from ..index.vectors.arithmetic import sigmoid, top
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
_CHECKED = 16  # the likeliest intents of a pair, whose checks are run
_STATED = 5  # a logit, for an intent that the reply's wrapping names. No starter pair has one.
_FAMILY = FAMILY[:NO_INTENT]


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
        logits = (signals * self.weights[:, None]).sum(axis=0)
        for row, prompt in zip(logits, changes.stated, strict=True):
            if prompt:
                named = list(asked(prompt).intents)
                row[[*named, *FAMILY[named]]] += _STATED
        found = np.zeros((len(logits), NO_INTENT + 1), np.float32)
        found[:, :-1] = sigmoid(logits)
        # A reply that was cut off is short, whatever was asked.
        is_cut = np.array(changes.statuses, str) == CUT_OFF
        explained = is_cut[:, None] & (ID_OF["shorter"] == FAMILY)
        found[explained] = 0
        ruled_out = np.pad(signals[_DISPROVED] > 0, ((0, 0), (0, 1))) | explained
        # A family holds its members, which follow it in the table.
        found[:, FAMILIES] = np.maximum.reduceat(found, FAMILIES, axis=1)
        for row, shown, read in zip(found, signals[_SHOWN], wordings, strict=True):
            for intent in read:  # a check that is sure of its specifics picks the family's member
                if shown[intent] >= 1:
                    row[intent] = row[FAMILY[intent]]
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
    logits, wordings = changes.embeddings.intent_logits, []
    strengths, (kept, same_words) = np.zeros_like(logits), np.zeros((2, len(logits), 1), np.float32)
    for row, pair in enumerate(changes.pairs):
        # The encoder hardly sees a change of case or layout alone, and a check proves it.
        same_words[row] = pair.words[0] == pair.words[1]
        count = NO_INTENT if same_words[row] else _CHECKED
        likeliest = [intent for intent in top(logits[row], count) if INTENTS[intent].check]
        findings = {}
        if likeliest:
            edits = Edits(pair.original, pair.rewritten)
            findings, kept[row] = check_intents(edits, map(int, likeliest)), edits.kept
        strengths[row, list(findings)] = [finding.strength for finding in findings.values()]
        wordings.append({intent: f.wording for intent, f in findings.items() if f.wording})
    shown = np.maximum(strengths, 0)
    proven = np.maximum.reduceat((shown >= 1) * sigmoid(logits), FAMILIES, axis=1)
    elsewhere = (proven.sum(axis=1, keepdims=True) - proven)[:, FAMILIES.searchsorted(_FAMILY)]
    columns = [
        logits,
        strengths < 0,
        shown,
        shown * kept,
        (shown >= 1) * same_words,
        elsewhere.clip(0, 1),
        np.ones_like(shown),
    ]
    return np.array(columns, np.float32), wordings
