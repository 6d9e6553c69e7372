"""The prompts that a bank can answer with, and what is known about each."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .encoders import Scorer
from .exact import unit
from .features import BUCKETS, bucket
from .postings import Postings
from .search import Index
from .texts import Texts
from .words import FUNCTION_WORDS, bigrams, stem, words

AXES = 192
_MOST_ON_ALL_AXES = 9_000  # prompts; more are searched on the first half, in half the time
_MOST_KEYWORDS = 8

# Words that any prompt may hold, and that say nothing about which change it asks for.
ASKING_WORDS = frozenset(
    """above adapt again alter below change content convert convey craft create describe express
    following frame give imagine keep keeping like make manner meaning modify more original
    paragraph passage piece please present provided recast reframe rephrase restate restyle
    retell revise reword rework rewrite rewritten same say sentence sound style text tone transform
    turn use using version way write writing written""".split()
)


def keywords(prompt: str) -> list[str]:
    """The words that name a prompt's change."""
    found = [w for w in words(prompt) if w not in FUNCTION_WORDS and w not in ASKING_WORDS]
    return list(dict.fromkeys([w for w in found if len(w) > 1] + bigrams(prompt)))


def keyword_stems(prompt: str) -> set[str]:
    return set(map(stem, keywords(prompt)))


@lru_cache(maxsize=1 << 16)
def _stem_bucket(word: str) -> int:
    return bucket(stem(word))


def stem_buckets(found: Collection[str]) -> np.ndarray:
    return np.fromiter(map(_stem_bucket, found), np.int32, len(found))


@dataclass(frozen=True)
class Space:
    """The scorer's space around the mean prompt, on the axes along which prompts vary most."""

    mean: np.ndarray
    axes: np.ndarray
    spread: np.ndarray  # along each axis

    @classmethod
    def fit(cls, vectors: np.ndarray, weights: np.ndarray) -> "Space":
        mean = (weights @ vectors / weights.sum()).astype(np.float32)
        sample = vectors[:: len(vectors) // 50_000 + 1]
        centred = sample - mean
        moments = centred.T @ centred / len(sample) + np.outer(mean, mean)  # the mean is an axis
        axes = np.linalg.eigh(moments).eigenvectors[:, : -AXES - 1 : -1].copy()
        return cls(mean, axes, np.sqrt(np.square(centred @ axes).mean(axis=0) + 1e-6))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.axes


@dataclass(frozen=True)
class Prompts:
    """Sorted by text, so that a tie broken by place is broken by prompt."""

    texts: Texts
    vectors: np.ndarray
    places: np.ndarray  # in the Space
    index: Index
    keywords: np.ndarray  # a padded row of vocabulary entries for each prompt
    keyword_weights: np.ndarray  # by rarity; zero for padding
    vocabulary_stems: np.ndarray
    vocabulary_vectors: np.ndarray
    by_stem: Postings

    @classmethod
    def of(cls, texts: list[str], vectors: np.ndarray, space: Space, scorer: Scorer) -> "Prompts":
        found = [keywords(text) for text in texts]
        counts = Counter(word for row in found for word in row)
        vocabulary = {word: entry for entry, word in enumerate(["", *sorted(counts)])}
        entries = np.zeros((len(texts), _MOST_KEYWORDS), np.int32)
        for row, row_words in zip(entries, found, strict=True):
            rarest = sorted(row_words, key=counts.__getitem__)[:_MOST_KEYWORDS]
            row[: len(rarest)] = [vocabulary[word] for word in rarest]
        rarity = np.array([0, *(np.log1p(len(texts) / counts[w]) for w in sorted(counts))])
        weights = rarity[entries].astype(np.float32)
        stems = stem_buckets(list(vocabulary))
        searched = AXES if len(texts) <= _MOST_ON_ALL_AXES else AXES // 2
        return cls(
            Texts.of(texts),
            vectors,
            space.project(vectors),
            Index.build(vectors @ space.axes[:, :searched]),
            entries,
            weights,
            stems,
            scorer.word_vectors(list(vocabulary)),
            Postings.of(list(stems[entries]), list(unit(weights)), BUCKETS),
        )

    def __len__(self) -> int:
        return len(self.vectors)
