"""Changes as numbers, scaled so that a dot product says how alike two changes are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.scorer import Scorer
from ..text.hashing import BUCKETS, bucket
from ..vectors.arithmetic import unit
from .change import BLOCKS, SHAPE_WIDTH, SMALL_TOKENS, Change

# Each block's share of the dot product, against 1 for the added words. Words tell styles apart,
# and shape tells forms and small edits apart. Tuned on the dev files of docs/benchmarks.md.
HEAD_SHARE = 0.2
CUT_SHARE = 0.25
SMALL_SHARE = 0.3
MEANING_SHARE = 0.5
ENCODER_SHARE = 0.3
_SHAPE_SHARES = {
    "before": 0.05,
    "after": 0.22,
    "difference": 0.22,
    "overlap": 0.25,
    "extent": 0.2,
    "kinds": 0.15,
    "checks": 0.3,
}
_SHAPE_WEIGHTS = np.concatenate(
    [np.full(width, (_SHAPE_SHARES[name] / width) ** 0.5) for name, width in BLOCKS.items()],
    dtype=np.float32,
)


@dataclass(frozen=True)
class Features:
    """One change. The sparse and the dense part together have length one."""

    buckets: np.ndarray  # of the added words and, past BUCKETS, of the opening and the cut words
    weights: np.ndarray
    dense: np.ndarray  # shape, small tokens, what the added words mean, and an encoder's difference


@dataclass(frozen=True)
class FeatureScaler:
    """What is usual among a bank's changes."""

    idf: np.ndarray  # by bucket
    small_idf: np.ndarray
    shape_mean: np.ndarray
    shape_scale: np.ndarray
    meaning_mean: np.ndarray

    @classmethod
    def fit(cls, changes: Sequence[Change], scorer: Scorer) -> "FeatureScaler":
        counts = np.zeros(2 * BUCKETS, np.float32)
        seen = Counter(position for change in changes for position in set(_buckets(change)))
        counts[list(seen)] = list(seen.values())
        idf = 1 + np.log((len(changes) + 1) / (counts + 1))
        shapes = np.array([change.shape for change in changes if change.shape is not None])
        meanings = [
            _weights(change.added, idf) @ scorer.word_vectors(list(change.added))
            for change in changes
        ]
        # The zero row keeps a tiny bank's mean from cancelling its only rows.
        meaning_mean = np.mean([*meanings, 0 * meanings[0]], axis=0)
        spread = shapes.std(axis=0) + 0.03 + 0.5 / len(shapes)
        smalls = np.abs([change.small for change in changes if change.small is not None])
        small_idf = 1 + np.log((len(smalls) + 1) / (smalls.sum(axis=0) + 1), dtype=np.float32)
        return cls(idf, small_idf, shapes.mean(axis=0), spread, meaning_mean)

    def measures(self, change: Change) -> np.ndarray:
        assert change.shape is not None and change.small is not None, "cue words have none"
        return np.append(np.clip(change.shape / self.shape_scale, -9, 9), change.small)

    def apply(self, change: Change, words: np.ndarray, encoded: np.ndarray) -> Features:
        """`words` holds the added words' static vectors; `encoded` may be empty."""
        buckets = np.array(_buckets(change), np.int32)
        added = _weights(change.added, self.idf)
        head, cut = np.split(self.idf[buckets[len(added) :]], [len(change.head)])
        shape, small = np.zeros(SHAPE_WIDTH, np.float32), np.zeros(len(SMALL_TOKENS), np.float32)
        if change.shape is not None:
            shape = np.clip((change.shape - self.shape_mean) / self.shape_scale, -4, 4)
            small = unit(change.small * self.small_idf)
        meaning = unit(added @ words - self.meaning_mean) * bool(words.any())
        weights = np.concatenate([added, unit(head) * HEAD_SHARE**0.5, unit(cut) * CUT_SHARE**0.5])
        dense = np.concatenate(
            [
                shape * _SHAPE_WEIGHTS,
                small * SMALL_SHARE**0.5,
                meaning * MEANING_SHARE**0.5,
                encoded * ENCODER_SHARE**0.5,
            ]
        )
        length = np.sqrt(weights @ weights + dense @ dense) + np.float32(1e-9)
        return Features(buckets, weights / length, dense / length)


def _buckets(change: Change) -> list[int]:
    others = [*change.head, *("-" + word for word in change.cut)]
    return [*map(bucket, change.added), *(BUCKETS + bucket(word) for word in others)]


def _weights(added: dict[str, float], idf: np.ndarray) -> np.ndarray:
    weights = np.fromiter(added.values(), np.float32, len(added))
    return unit(weights * idf[list(map(bucket, added))])
