"""What changed between the two texts of a pair: words and shape, before any learning."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .pairs import Pair
from .shape import shape
from .words import bigrams, words

_MOST_WORDS = 400
_HEAD_WORDS = 6
_TOLD_WEIGHT = 8
SHAPE_WIDTH = 3 * len(shape("", [])) + 9


@dataclass(frozen=True)
class Change:
    added: dict[str, float]  # words new in the rewrite; early and repeated ones weigh more
    head: list[str]  # how the rewrite opens
    original_words: frozenset[str]
    shape: np.ndarray | None  # before, after, their difference, and the overlap

    @classmethod
    def of(cls, pair: Pair, told: Sequence[str] = ()) -> "Change":
        """`told` holds words known to describe the change. A bank never learns with any."""
        added: Counter[str] = Counter(dict.fromkeys(told, _TOLD_WEIGHT))
        seen: set[str] = set()
        shapes = []
        for original, rewritten in pair.windows():
            before, after = words(original), words(rewritten)
            known = {*before, *bigrams(original)}
            added.update(_added(after + bigrams(rewritten), known))
            seen |= known
            old = np.array(list(shape(original, before).values()), np.float32)
            new = np.array(list(shape(rewritten, after).values()), np.float32)
            # Three overlap figures would drown among 180 others, so each counts three times.
            shapes.append(np.concatenate([old, new, new - old, _overlap(before, after) * 3]))
        head = words(pair.rewritten[:200])[:_HEAD_WORDS]
        return cls(
            dict(added.most_common(_MOST_WORDS)),
            head + ["^" + word for word in head[:1]],
            frozenset(seen),
            np.mean(shapes, axis=0, dtype=np.float32),
        )

    @classmethod
    def of_cues(cls, cues: str) -> "Change":
        """A change known only by the words that it typically adds."""
        return cls(dict.fromkeys(words(cues) + bigrams(cues), 1.0), [], frozenset(), None)


def _added(after: list[str], known: set[str]) -> dict[str, float]:
    counts = Counter(after)
    weights: dict[str, float] = {}
    for place, word in enumerate(after):
        if word not in known and word not in weights:
            weights[word] = (1 + 2 * math.exp(-place / 12)) * (1 + math.log(counts[word]))
    return weights


def _overlap(before: list[str], after: list[str]) -> list[float]:
    old, new = set(before), set(after)
    shared = len(old & new)
    runs = set(pairwise(before))
    copied = sum(run in runs for run in pairwise(after))
    return [shared / (len(old) + 1), shared / (len(new) + 1), copied / (len(after) + 1)]
