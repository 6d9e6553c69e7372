"""What changed between the two texts of a pair: words and shape, before any learning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..text.pair import Pair
from ..text.shape import shape
from ..text.words import FUNCTION_WORDS, bigrams, words

_MOST_WORDS = 400  # of the added ones; bounds a long pair's time
_HEAD_WORDS = 6
_CUE_WEIGHT = 8  # as much as an early word that was added five times
_FEW_WORDS = 25  # changed on each side; more are no mere respelling
MEASURES, EDITS = len(shape("", [])), 11
SHAPE_WIDTH = 3 * MEASURES + EDITS


@dataclass(frozen=True)
class Change:
    added: dict[str, float]  # words new in the rewrite; early and repeated ones weigh more
    head: list[str]  # how the rewrite opens
    original_words: frozenset[str]
    shape: np.ndarray | None  # before, after, their difference, and how the words were edited
    checksum: int = 0  # the pair's

    @classmethod
    def of(cls, pair: Pair, cues: Sequence[str] = ()) -> "Change":
        """`cues` holds words known to describe the change. A bank never learns with any."""
        added: Counter[str] = Counter(dict.fromkeys(cues, _CUE_WEIGHT))
        seen: set[str] = set()
        shapes = []
        for window in pair.windows():
            original, rewritten, (before, after) = window.original, window.rewritten, window.words
            known = {*before, *bigrams(original)}
            added.update(_added(after + bigrams(rewritten), known))
            seen |= known
            old = np.array(list(shape(original, before).values()), np.float32)
            new = np.array(list(shape(rewritten, after).values()), np.float32)
            shapes.append(np.concatenate([old, new, new - old, _edits(before, after)]))
        head = words(pair.rewritten[:200])[:_HEAD_WORDS]
        return cls(
            dict(added.most_common(_MOST_WORDS)),
            head + ["^" + word for word in head[:1]],
            frozenset(seen),
            np.array(shapes, np.float32).mean(axis=0),
            pair.checksum,
        )

    @classmethod
    def of_cues(cls, cues: str) -> "Change":
        """A change known only by the words that it typically adds."""
        return cls(dict.fromkeys(words(cues) + bigrams(cues), 1.0), [], frozenset(), None)


def _added(after: list[str], known: set[str]) -> dict[str, float]:
    counts = Counter(after)
    weights: dict[str, float] = {}
    for position, word in enumerate(after):
        if word not in known and word not in weights:
            weights[word] = (1 + 2 * math.exp(-position / 12)) * (1 + math.log(counts[word]))
    return weights


def _edits(before: list[str], after: list[str]) -> list[float]:
    """How much was kept, and whether the new words are only old ones mended or inflected."""
    old, new = set(before), set(after)
    gone, came = old - new, new - old
    runs = set(pairwise(before))
    starts = {word[:4] for word in gone if len(word) > 3}
    respelled = 0
    if len(gone) + len(came) < 2 * _FEW_WORDS:
        near = {variant for word in gone for variant in _one_letter_less(word)}
        respelled = sum(not near.isdisjoint(_one_letter_less(word)) for word in came)

    def mean_length(found: set[str]) -> float:
        return (sum(map(len, found)) + 5) / (len(found) + 1)

    return [
        len(old & new) / (len(old) + 1),
        len(old & new) / (len(new) + 1),
        sum(map(runs.__contains__, pairwise(after))) / (len(after) + 1),
        math.log1p(len(came)),
        math.log1p(len(gone)),
        math.sqrt(len(came) / (len(new) + 1)),
        math.sqrt(len(gone) / (len(old) + 1)),
        math.sqrt(sum(word[:4] in starts for word in came) / (len(came) + 2)),
        math.sqrt(respelled / (len(came) + 2)),
        len(came & FUNCTION_WORDS) / (len(came) + 2),
        mean_length(came) - mean_length(gone),
    ]


def _one_letter_less(word: str) -> list[str]:
    """Two words share one of these if a single slip of the keys parts them."""
    return (
        [word, *(word[:i] + word[i + 1 :] for i in range(len(word)))] if 2 < len(word) < 20 else []
    )
