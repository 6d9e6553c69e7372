"""Measure a batch of pairs against each of their candidates.

To add a signal, return it under a new name and raise FIT_VERSION: the ranker learns its weight.
"""

from collections.abc import Iterable

import numpy as np

from ..index.bank.candidates import Shortlists
from ..index.difference.pair_encoder import Embeddings
from ..index.intents.table import INTENTS, NO_INTENT
from ..index.text.keywords import keywords
from ..index.text.words import stem, words
from ..index.vectors.arithmetic import unit
from ..index.vectors.sparse import PADDING
from .forest import Forest

Signals = dict[str, np.ndarray]  # by name, a row for each pair and a value for each candidate

# How fast a known pair's vote fades as it is less similar. Higher leaves the vote to the nearest
# pair alone. Tuned with `bench quality` on the dev files.
_VOTE_DECAY = 10


def measure(e: Embeddings, lists: Shortlists, intents: np.ndarray, forest: Forest) -> Signals:
    """`intents` holds each intent's probability."""
    likeness = np.vecdot(lists.prompts.meanings[lists.ids], unit(e.meanings)[:, None])
    specifics = ([*map(_specifics, checked.wordings.items())] for checked in e.checked)
    stated = ([keywords(prompt)] if prompt else [] for prompt in e.stated)
    return {
        **_geometry(e, lists),
        "votes": _votes(lists),
        "nearest_pair": lists.support,
        **_classes(e, lists.ids),
        "forest": forest(e.measures, intents, lists.ids),
        "prompt_words": np.sqrt(lists.prompt_words),
        "pair_words": lists.pair_words,
        "word_likeness": likeness,
        **_intents(lists, intents),
        "says_specifics": _saying(lists, specifics),
        "says_stated": _saying(lists, stated),
    }


def _geometry(e: Embeddings, lists: Shortlists) -> Signals:
    """Cosines to the estimate, measured from the mean prompt, so that hubs gain nothing."""
    prompts, spread = lists.prompts, lists.prompts.pca.spread
    toward = np.stack([unit(e.estimates), unit(e.estimates / spread) / spread], axis=2)
    cosines = prompts.coordinates[lists.ids] @ toward / prompts.lengths[lists.ids]
    return {"direction": cosines[..., 0], "whitened": cosines[..., 1]}


def _votes(lists: Shortlists) -> np.ndarray:
    """Counted by a prompt's id: the scorer gives one vector to all that it cannot read."""
    votes = np.exp((lists.near_cosines - 1) * _VOTE_DECAY) * (lists.near_rows != PADDING)
    votes /= votes.sum(axis=1, keepdims=True) + np.float32(1e-12)
    return np.sqrt(np.vecdot(lists.is_near, votes[:, None]))


def _classes(e: Embeddings, ids: np.ndarray) -> Signals:
    member = ids[:, :, None] == e.class_prompts
    logs = np.where(
        member.any(axis=2), np.vecdot(member, e.classes[:, None, :-1]), e.classes[:, -1:] - 4
    )
    return {"class": np.maximum(logs, -9), "class_share": np.exp(logs) * member.any(axis=2)}


def _intents(lists: Shortlists, intents: np.ndarray) -> Signals:
    asks = lists.prompts.intents.asks[lists.ids]
    counts, logs = (asks != NO_INTENT).sum(axis=2), np.log(intents + np.float32(0.003))
    logs[:, NO_INTENT] = 0
    total = logs[np.arange(len(asks))[:, None, None], asks].sum(axis=2)
    return {
        "intent": total / np.maximum(counts, 1),
        "no_intent": counts == 0,
        "details": np.log1p(lists.prompts.intents.details[lists.ids]),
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
