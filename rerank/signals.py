"""Measure a pair against each of its candidates.

To add a signal, return it under a new name and raise FIT_VERSION: the ranker learns its weight.
"""

from collections.abc import Iterable
from itertools import repeat
from operator import itemgetter

import numpy as np

from ..index.bank.candidates import Shortlist
from ..index.bank.pair_index import PairIndex
from ..index.bank.prompt_index import PromptIndex
from ..index.difference.pair_encoder import NO_PROMPT, Embedding
from ..index.intents.table import FAMILY, INTENTS, NO_INTENT
from ..index.text.keywords import keywords
from ..index.text.words import stem, words
from ..index.vectors.arithmetic import lengths, unit
from .forest import Forest

Signals = dict[str, np.ndarray]  # by name, a value for each candidate

# How fast a known pair's vote fades as it is less similar. Higher leaves the vote to the nearest
# pair alone. Tuned with `bench quality` on the dev files.
_VOTE_DECAY, _NEIGHBOUR_DECAY = 12, 8


def measure(e: Embedding, shortlist: Shortlist, intents: np.ndarray, forest: Forest) -> Signals:
    """`intents` holds each intent's probability."""
    prompts, known = shortlist.neighbours.prompts, shortlist.neighbours.known
    shape, meaning = known.implied.cosines(e, prompts, shortlist.ids)
    return {
        **_geometry(e, shortlist, prompts),
        **_votes(e, shortlist, prompts, known),
        "forest": forest(e.measures, intents, shortlist.ids),
        "shape_fit": shape,
        "meaning_fit": meaning,
        **_keywords(e, shortlist.ids, prompts),
        **_intents(shortlist, intents),
        "says_specifics": _saying(shortlist.texts, map(_specifics, e.checked.wordings.items())),
        "says_stated": _saying(shortlist.texts, [keywords(e.stated)] if e.stated else []),
    }


def _intents(shortlist: Shortlist, intents: np.ndarray) -> Signals:
    counts = (shortlist.asks != NO_INTENT).sum(axis=1)

    def mean(ids: np.ndarray) -> np.ndarray:
        logs = np.log(intents[ids] + 0.003) * (ids != NO_INTENT)
        return np.where(counts, logs.sum(axis=1) / counts.clip(1), -3)

    return {
        "intent": mean(shortlist.asks),
        "family": mean(FAMILY[shortlist.asks]),
        "no_intent": counts == 0,
        "intent_count": counts,
        "details": np.log1p(shortlist.details),
    }


def _specifics(wording: tuple[int, str]) -> list[str]:
    """What a check's wording says beyond its intent's own: "french", or "dog" and "walrus"."""
    intent, text = wording
    usual = keywords(INTENTS[intent].wordings[0])
    return [word for word in keywords(text) if word not in usual]


def _saying(prompts: list[str], wanted: Iterable[list[str]]) -> np.ndarray:
    """Which prompts hold one of these lists of words, in order: "a for b" is not "b for a"."""
    found = np.zeros(len(prompts))
    for stems in ([stem(word) for word in row] for row in wanted if row):
        for position, prompt in enumerate(prompts):
            if stems[0][:-1] in prompt.lower():
                remaining = map(stem, words(prompt))
                found[position] += all(word in remaining for word in stems)
    return found.clip(max=1)


def _geometry(e: Embedding, shortlist: Shortlist, prompts: PromptIndex) -> Signals:
    """Where a candidate lies: toward the estimate, or merely near the mean, as hubs do."""
    coordinates, pca = prompts.coordinates[shortlist.ids], prompts.pca
    return {
        "cosine": shortlist.vectors @ unit(shortlist.estimate),
        "direction": unit(coordinates) @ unit(e.estimate),
        "whitened": unit(coordinates / pca.spread) @ unit(e.estimate / pca.spread),
        "centrality": shortlist.vectors @ unit(pca.mean),
        "distance": lengths(coordinates - e.estimate)[:, 0],
    }


def _votes(e: Embedding, shortlist: Shortlist, prompts: PromptIndex, known: PairIndex) -> Signals:
    """Counted by a prompt's id: the scorer gives one vector to all that it cannot read."""
    ids, similar, neighbours = shortlist.ids, e.similar, shortlist.neighbours
    votes = np.exp((similar.scores - similar.scores[0]) * _VOTE_DECAY) * (similar.ids != NO_PROMPT)
    votes /= votes.sum() + 1e-9
    near = np.exp((neighbours.cosines - 1) * _NEIGHBOUR_DECAY)
    in_class = ids[:, None] == e.classes.ids
    classes = np.where(in_class.any(axis=1), in_class @ e.classes.scores, e.other_class - 4)
    likeness = unit(prompts.coordinates[ids]) @ unit(prompts.coordinates[similar.ids]).T
    return {
        "class": classes.clip(-9),
        "class_share": in_class @ np.exp(e.classes.scores),
        "pair_count": np.log1p(known.counts[ids]),
        "votes": np.sqrt((ids[:, None] == similar.ids) @ votes),
        "nearest_pair": shortlist.support,
        "neighbour_votes": (ids[:, None] == neighbours.ids) @ near / (near.sum() + 1e-9),
        "votes_for_similar": np.maximum(likeness, 0) ** 2 @ votes,
    }


def _keywords(e: Embedding, ids: np.ndarray, prompts: PromptIndex) -> Signals:
    """A candidate's keywords against the words that the rewrite added."""
    entries, inverse = np.unique(prompts.keywords[ids], return_inverse=True)
    idf = prompts.keyword_idf[ids]
    share = idf / (idf.sum(axis=1, keepdims=True) + 1e-6)
    stems = prompts.vocabulary_stems[entries].tolist()
    weighted = zip(e.added.stems.tolist(), e.added.weights.tolist(), strict=True)
    heaviest = dict(sorted(weighted, key=itemgetter(1)))
    added = np.fromiter(map(heaviest.get, stems, repeat(0)), np.float32)[inverse]
    before = np.fromiter(map(e.original_stems.__contains__, stems), bool)[inverse]
    cosines = prompts.vocabulary_vectors[entries] @ e.added.vectors.T
    likeness = cosines.max(axis=1, initial=0)[inverse]
    return {
        "words_added": (share * (added > 0)).sum(axis=1),
        "words_early": (share * np.log1p(added)).sum(axis=1),
        "best_word": (idf * np.log1p(added)).max(axis=1) / 8,
        "words_in_original": (share * before).sum(axis=1),
        "word_likeness": (share * likeness).sum(axis=1),
        "best_likeness": (likeness * (idf > 0)).max(axis=1),
        "keyword_count": np.log1p((idf > 0).sum(axis=1)),
    }
