"""Measure a batch of pairs against each of their candidates.

To add a signal, return it under a new name and raise FIT_VERSION: the ranker learns its weight.
"""

import numpy as np

from ..index.bank.head import Estimates
from ..index.encoder.weights import SHARPNESS
from ..index.intents.table import INTENTS, NO_INTENT
from ..index.text.hashing import stem_buckets
from ..index.text.keywords import keywords
from ..index.text.words import stem, words
from ..index.vectors.arithmetic import PADDING, by_intent, dots, unit
from .shortlists import Shortlists

Signals = dict[str, np.ndarray]  # by name, a row for each pair and a value for each candidate

# How fast a known pair's vote fades as it is less similar. Higher leaves the vote to the nearest
# pair alone. Tuned with `bench quality` on the dev files.
_VOTE_DECAY = 10


def measure_signals(lists: Shortlists) -> Signals:
    changes, intents, estimates = lists.changes, lists.intents, lists.estimates
    prompts, ids = lists.prompts, lists.ids
    # Directions are measured from the mean prompt, so that a prompt near all others gains nothing.
    toward = unit(estimates.vectors - prompts.centre)
    along = dots(prompts.compact.take(ids, axis=0), toward)
    stems, rarities = (a.take(ids, axis=0) for a in (prompts.requests.stems, prompts.rarities))
    found = changes.prompt_stems.at(stems)
    specifics = [[*map(_specifics, wordings.items())] for wordings in intents.wordings]
    stated = [[keywords(prompt)] if prompt else [] for prompt in changes.stated]
    return {
        "query": SHARPNESS * dots(prompts.keys.take(ids, axis=0), changes.embeddings.queries),
        "prior": prompts.priors[ids],
        "direction": (along - np.vecdot(toward, prompts.centre)[:, None]) / prompts.distances[ids],
        "votes": _votes(lists),
        "nearest_pair": lists.support,
        **_classes(estimates, ids),
        # The summed rarity of the candidate's keywords that the rewrite has.
        "prompt_words": np.einsum("pck,pck->pc", np.sqrt(found), rarities),
        "intent": _mean_log_intent(lists),
        "says_specifics": _saying(lists, stems, specifics),
        "says_stated": _saying(lists, stems, stated),
    }


def _votes(lists: Shortlists) -> np.ndarray:
    """Counted by a prompt's id: the scorer gives one vector to all that it cannot read."""
    votes = np.exp((lists.near_cosines - 1) * _VOTE_DECAY) * (lists.near_rows != PADDING)
    votes /= votes.sum(axis=1, keepdims=True) + np.float32(1e-12)
    return np.sqrt((votes[:, None] @ lists.is_near)[:, 0])


def _classes(estimates: Estimates, ids: np.ndarray) -> Signals:
    if not len(estimates.class_prompts):
        return dict.fromkeys(("class", "class_share"), np.zeros(ids.shape, np.float32))
    member, classes = ids[:, :, None] == estimates.class_prompts, estimates.classes
    is_class = member.any(axis=2)
    logs = np.where(is_class, dots(member, classes[:, :-1]), classes[:, -1:] - 4)
    return {"class": np.maximum(logs, -9), "class_share": np.exp(logs) * is_class}


def _mean_log_intent(lists: Shortlists) -> np.ndarray:
    """Of the probabilities of each candidate's intents. It is zero for one that has none."""
    requests, logs = lists.prompts.requests, np.log(lists.intents.probabilities + np.float32(0.003))
    logs[:, NO_INTENT] = 0
    total = by_intent(logs, requests.asks.take(lists.ids, axis=0)).sum(axis=1)
    return total / np.maximum(requests.counts[lists.ids], 1)


def _specifics(wording: tuple[int, str]) -> list[str]:
    """What a check's wording says beyond its intent's own: "french", or "dog" and "walrus"."""
    intent, text = wording
    usual = keywords(INTENTS[intent].wordings[0])
    return [word for word in keywords(text) if word not in usual]


def _saying(lists: Shortlists, stems: np.ndarray, wanted: list[list[list[str]]]) -> np.ndarray:
    """Which prompts hold one of a pair's lists of words, in order: "a for b" is not "b for a".

    `stems` are the candidates' keywords.
    """
    found = np.zeros(lists.ids.shape, bool)
    for row, phrases in enumerate(wanted):
        for phrase in filter(None, phrases):
            for position in (stems[row] == stem_buckets(phrase[:1])).nonzero()[0].tolist():
                remaining = map(stem, words(lists.prompts.texts[max(lists.ids[row, position], 0)]))
                found[row, position] |= all(stem(word) in remaining for word in phrase)
    return found
