"""Measure a batch of pairs against each of their candidates.

To add a signal, return it under a new name and raise FIT_VERSION: the ranker learns its weight.
"""

from collections.abc import Iterable

import numpy as np

from ..index.bank.candidates import Shortlists
from ..index.bank.head import Estimates
from ..index.encoder.changes import Changes
from ..index.encoder.weights import SHARPNESS, prompt_space
from ..index.intents.table import INTENTS, NO_INTENT
from ..index.text.keywords import keywords
from ..index.text.words import stem, words
from ..index.vectors.arithmetic import unit
from ..index.vectors.sparse import PADDING, Sparse
from .intents import Intents

Signals = dict[str, np.ndarray]  # by name, a row for each pair and a value for each candidate

# How fast a known pair's vote fades as it is less similar. Higher leaves the vote to the nearest
# pair alone. Tuned with `bench quality` on the dev files.
_VOTE_DECAY = 10


def measure(changes: Changes, estimates: Estimates, intents: Intents, lists: Shortlists) -> Signals:
    prompts, queries = lists.prompts, changes.embeddings.queries
    specifics = ([*map(_specifics, wordings.items())] for wordings in intents.wordings)
    stated = ([keywords(prompt)] if prompt else [] for prompt in changes.stated)
    keys, vectors = (a[lists.ids].astype(np.float32) for a in (prompts.keys, prompts.vectors))
    # Directions are measured from the mean prompt, so that a prompt near all others gains nothing.
    toward = unit(prompt_space().vectors(estimates.coordinates) - prompts.mean)
    return {
        "query": SHARPNESS * np.vecdot(keys, queries[:, None]),
        "prior": prompts.priors[lists.ids],
        "direction": np.vecdot(unit(vectors - prompts.mean), toward[:, None]),
        "votes": _votes(lists),
        "nearest_pair": lists.support,
        **_classes(estimates, lists.ids),
        "prompt_words": _keywords_among(changes.prompt_stems, lists),
        "added_words": _keywords_among(changes.added_stems, lists, weighted=False),
        "pair_words": lists.pair_words,
        **_intents(lists, intents.probabilities),
        "says_specifics": _saying(lists, specifics),
        "says_stated": _saying(lists, stated),
    }


def _keywords_among(stems: Sparse, lists: Shortlists, weighted: bool = True) -> np.ndarray:
    """The summed rarity of each candidate's keywords that are among its pair's `stems`."""
    wanted = lists.prompts.requests.stems[lists.ids]
    found = stems.at(wanted.reshape(len(wanted), -1)).reshape(wanted.shape)
    return np.vecdot(np.sqrt(found) if weighted else found > 0, lists.prompts.rarities[lists.ids])


def _votes(lists: Shortlists) -> np.ndarray:
    """Counted by a prompt's id: the scorer gives one vector to all that it cannot read."""
    votes = np.exp((lists.near_cosines - 1) * _VOTE_DECAY) * (lists.near_rows != PADDING)
    votes /= votes.sum(axis=1, keepdims=True) + np.float32(1e-12)
    return np.sqrt(np.vecdot(lists.is_near, votes[:, None]))


def _classes(estimates: Estimates, ids: np.ndarray) -> Signals:
    member, classes = ids[:, :, None] == estimates.class_prompts, estimates.classes
    logs = np.where(
        member.any(axis=2), np.vecdot(member, classes[:, None, :-1]), classes[:, -1:] - 4
    )
    return {"class": np.maximum(logs, -9), "class_share": np.exp(logs) * member.any(axis=2)}


def _intents(lists: Shortlists, intents: np.ndarray) -> Signals:
    requests = lists.prompts.requests
    asks = requests.asks[lists.ids]
    counts, logs = (asks != NO_INTENT).sum(axis=2), np.log(intents + np.float32(0.003))
    logs[:, NO_INTENT] = 0
    total = logs[np.arange(len(asks))[:, None, None], asks].sum(axis=2)
    return {
        "intent": total / np.maximum(counts, 1),
        "no_intent": counts == 0,
        "details": np.log1p(requests.details[lists.ids]),
    }


def _specifics(wording: tuple[int, str]) -> list[str]:
    """What a check's wording says beyond its intent's own: "french", or "dog" and "walrus"."""
    intent, text = wording
    usual = keywords(INTENTS[intent].wordings[0])
    return [word for word in keywords(text) if word not in usual]


def _saying(lists: Shortlists, wanted: Iterable[list[list[str]]]) -> np.ndarray:
    """Which prompts hold one of a pair's lists of words, in order: "a for b" is not "b for a"."""
    found = np.zeros(lists.ids.shape, bool)
    for row, own in enumerate(wanted):
        for stems in (list(map(stem, phrase)) for phrase in own if phrase):
            for position, prompt in enumerate(lists.prompts.texts.take(lists.ids[row].clip(0))):
                if stems[0][:-1] in prompt.lower():
                    remaining = map(stem, words(prompt))
                    found[row, position] |= all(word in remaining for word in stems)
    return found
