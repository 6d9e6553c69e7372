"""Fetch each pair's candidates, and measure the pair against each of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter

import numpy as np

from ..index.change import SHAPE_WIDTH
from ..index.embedding import Embedding
from ..index.exact import lengths, top, unit
from ..index.features import Features
from ..index.prompts import Prompts, Space, stem_buckets
from ..index.search import Hits, Index

NO_PROMPT = -1
SKETCH_WIDTH = 128
SAME_PAIR = 0.99  # the similarity from which a known pair is this very pair
_SAME_SKETCH = 0.999
_NEAREST, _NEIGHBOURS, _BY_WORD, _ALL = 27, 24, 12, 80
_PULL = 2  # how far beyond the mean prompt the query reaches

SIGNALS = (
    "cosine direction whitened centrality distance "
    "class class_share paired votes nearest_pair sketch_votes nearby_votes "
    "shape_fit meaning_fit words_added words_early best_word words_in_original word_likeness "
    "best_likeness keywords"
).split()


@dataclass(frozen=True)
class Votes:
    """What the bank's pairs say about its prompts."""

    landmark_prompts: np.ndarray  # NO_PROMPT where a landmark's prompt is not an answer
    pair_prompts: np.ndarray
    pair_marks: np.ndarray
    pair_index: Index
    sketch_axes: np.ndarray  # from dense features to the pair index's vectors
    class_prompts: np.ndarray
    pair_counts: np.ndarray  # by prompt
    implied: np.ndarray  # from a prompt's place to the dense features that it implies
    implied_lengths: np.ndarray  # by prompt: of the shape part and of the rest

    def sketch(self, features: Features) -> np.ndarray:
        return unit(features.dense @ self.sketch_axes)


@dataclass(frozen=True)
class Shortlist:
    prompts: np.ndarray  # ascending
    vectors: np.ndarray
    signals: np.ndarray  # a row for each prompt, a column for each of SIGNALS
    estimate: np.ndarray  # in the scorer's space
    neighbours: Hits  # the nearest known pairs
    familiarity: float  # how like the bank's changes this one is


def fetch(
    embeddings: Sequence[Embedding],
    prompts: Prompts,
    space: Space,
    votes: Votes,
    hidden: np.ndarray | None = None,
) -> list[Shortlist]:
    """`hidden` marks prompts to treat as unknown, for training."""
    centre = space.mean @ space.axes
    queries = [[centre + _PULL * e.estimate, e.estimate / space.spread] for e in embeddings]
    index = prompts.index
    hits = iter(index.search(unit(np.concatenate(queries)[:, : index.width]), _NEAREST))
    sketches = np.array([votes.sketch(e.features) for e in embeddings])
    shortlists = []
    for e, query, near in zip(
        embeddings, queries, votes.pair_index.search(sketches, _NEIGHBOURS), strict=True
    ):
        stems = stem_buckets(e.change.added)
        weights = np.fromiter(e.change.added.values(), np.float32, len(stems))
        closest = top(np.where(votes.landmark_prompts >= 0, e.similarity, -1), _NEIGHBOURS)
        by_word = prompts.by_stem.dot(stems, e.features.weights[: len(stems)], len(prompts))
        sharing = np.flatnonzero(by_word > 0)  # ranking thousands of tied zeros is slow
        found = [
            *(next(hits)[0] for _ in query),
            votes.landmark_prompts[closest],
            votes.pair_prompts[near[0][:8]],
            votes.class_prompts[top(e.classes[:-1], 5)],
            sharing[top(by_word[sharing], _BY_WORD)],
        ]
        places = (
            np.unique(np.concatenate(found)) if len(prompts) > _ALL else np.arange(len(prompts))
        )
        places = places[places >= 0]
        if hidden is not None and not hidden[places].all():
            places = places[~hidden[places]]
        vectors = prompts.vectors[places]
        estimate = space.mean + space.axes @ e.estimate
        columns = [
            *_geometry(e, estimate, vectors, prompts.places[places], space),
            *_votes(e, places, closest, near, prompts, votes),
            *_fit(e, places, prompts, votes),
            *_words(e, stems, weights, places, prompts),
        ]
        signals = np.array(columns, np.float32).T
        familiarity = float(np.partition(e.similarity, -min(10, len(e.similarity)))[-10:].mean())
        shortlists.append(Shortlist(places, vectors, signals, estimate, near, familiarity))
    return shortlists


def _geometry(
    e: Embedding, estimate: np.ndarray, vectors: np.ndarray, places: np.ndarray, space: Space
) -> list[np.ndarray]:
    """Where a candidate lies: toward the estimate, or merely near the mean, as hubs do."""
    return [
        vectors @ unit(estimate),
        unit(places) @ unit(e.estimate),
        unit(places / space.spread) @ unit(e.estimate / space.spread),
        vectors @ unit(space.mean),
        lengths(places - e.estimate)[:, 0],
    ]


def _votes(
    e: Embedding,
    places: np.ndarray,
    closest: np.ndarray,
    near: Hits,
    prompts: Prompts,
    votes: Votes,
) -> list[np.ndarray]:
    """Counted by a prompt's text: the scorer gives one vector to all that it cannot read."""
    voters, likeness = votes.landmark_prompts[closest], e.similarity[closest]
    weights = np.exp((likeness - likeness[0]) * 12) * (voters >= 0)
    weights /= weights.sum() + 1e-9
    own = places[:, None] == voters
    in_class = places[:, None] == votes.class_prompts
    near_own = places[:, None] == votes.pair_prompts[near[0]]
    # Most pairs of a large bank are no landmarks, and must be known again all the same.
    same = (near[1] >= _SAME_SKETCH) & (votes.pair_marks[near[0]] == e.features.mark)
    sketch_weights = np.exp((near[1] - 1) * 8)
    kinship = unit(prompts.places[places]) @ unit(prompts.places[voters]).T
    return [
        np.where(in_class.any(axis=1), in_class @ e.classes[:-1], e.classes[-1] - 4).clip(-9),
        in_class @ np.exp(e.classes[:-1]),
        np.log1p(votes.pair_counts[places]),
        np.sqrt(own @ weights),
        np.maximum((own * likeness).max(axis=1), near_own @ same),
        near_own @ sketch_weights / (sketch_weights.sum() + 1e-9),
        np.maximum(kinship, 0) ** 2 @ weights,
    ]


def _fit(e: Embedding, places: np.ndarray, prompts: Prompts, votes: Votes) -> list[np.ndarray]:
    """The change that a candidate implies, against the one that happened."""
    parts = (slice(SHAPE_WIDTH), slice(SHAPE_WIDTH, None))
    pulled = np.array([votes.implied[:, part] @ unit(e.features.dense[part]) for part in parts])
    return list((prompts.places[places] @ pulled.T / votes.implied_lengths[places]).T)


def _words(
    e: Embedding, stems: np.ndarray, weights: np.ndarray, places: np.ndarray, prompts: Prompts
) -> list[np.ndarray]:
    """A candidate's keywords against the words that the rewrite added."""
    entries, spots = np.unique(prompts.keywords[places], return_inverse=True)
    rarity = prompts.keyword_weights[places]
    share = rarity / (rarity.sum(axis=1, keepdims=True) + 1e-6)
    wanted = prompts.vocabulary_stems[entries].tolist()
    heaviest = dict(sorted(zip(stems.tolist(), weights.tolist(), strict=True), key=itemgetter(1)))
    added = np.fromiter(map(heaviest.get, wanted, repeat(0)), np.float32)[spots]
    old = set(stem_buckets(e.change.original_words).tolist())
    before = np.fromiter(map(old.__contains__, wanted), bool)[spots]
    likeness = (prompts.vocabulary_vectors[entries] @ e.word_vectors.T).max(axis=1, initial=0)[
        spots
    ]
    return [
        (share * (added > 0)).sum(axis=1),
        (share * np.log1p(added)).sum(axis=1),
        (rarity * np.log1p(added)).max(axis=1) / 8,
        (share * before).sum(axis=1),
        (share * likeness).sum(axis=1),
        (likeness * (rarity > 0)).max(axis=1),
        np.log1p((rarity > 0).sum(axis=1)),
    ]
