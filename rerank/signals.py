"""Measure a batch of pairs against each of their candidates.

To add a signal, return it under a new name, raise FIT_VERSION (retriever/fitting/pretrained.py) and
run scripts/pretrain. The ranker learns its weight, starting from zero unless its PRIOR has one.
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

# How fast a known pair's vote fades as its similarity falls. Higher leaves the vote to the nearest
# pair alone. Tuned with `bench quality` on the dev files.
_VOTE_DECAY = 10


def measure_signals(lists: Shortlists) -> Signals:
    embedded, intents, estimates = lists.embedded, lists.intents, lists.estimates
    prompts, ids = lists.prompts, lists.ids
    # Directions are measured from the mean prompt, so that a prompt near all others gains nothing.
    toward = unit(estimates.vectors - prompts.centre)
    along = dots(prompts.compact.take(ids, axis=0), toward)
    stems, rarities = (a.take(ids, axis=0) for a in (prompts.requests.stems, prompts.rarities))
    found = embedded.prompt_stems.at(stems)
    specifics = [[*map(_specifics, wordings.items())] for wordings in intents.wordings]
    stated = [[keywords(prompt)] if prompt else [] for prompt in embedded.stated]
    return {
        "query": SHARPNESS * dots(prompts.keys.take(ids, axis=0), embedded.embeddings.queries),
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
    """The square root of each candidate's share of the nearest pairs' votes: (pairs, candidates).

    Votes go by a prompt's id and not its vector, since the scorer gives the same vector to all
    prompts that it cannot read.
    """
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
    """The mean log-probability of each candidate's intents, or 0 if none: (pairs, candidates)."""
    requests, logs = lists.prompts.requests, np.log(lists.intents.probabilities + np.float32(0.003))
    logs[:, NO_INTENT] = 0
    total = by_intent(logs, requests.asks.take(lists.ids, axis=0)).sum(axis=1)
    return total / np.maximum(requests.counts[lists.ids], 1)


def _specifics(wording: tuple[int, str]) -> list[str]:
    """The keywords that a check's wording adds to its intent's usual one, such as "french"."""
    intent, text = wording
    usual = keywords(INTENTS[intent].wordings[0])
    return [word for word in keywords(text) if word not in usual]


def _saying(lists: Shortlists, stems: np.ndarray, wanted: list[list[list[str]]]) -> np.ndarray:
    """Whether each candidate has one of its pair's `wanted` word lists: (pairs, candidates).

    The words must come in order, since "a for b" is not "b for a". `stems` are the candidates'
    keywords, of shape (pairs, candidates, keywords).
    """
    found = np.zeros(lists.ids.shape, bool)
    for row, phrases in enumerate(wanted):
        for phrase in filter(None, phrases):
            for position in (stems[row] == stem_buckets(phrase[:1])).nonzero()[0].tolist():
                remaining = map(stem, words(lists.prompts.texts[max(lists.ids[row, position], 0)]))
                found[row, position] |= all(stem(word) in remaining for word in phrase)
    return found
