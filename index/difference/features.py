"""Changes as numbers, scaled so that a dot product says how alike two changes are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ..models.scorer import Scorer
from ..text.hashing import BUCKETS, buckets, stem_buckets
from ..vectors.arithmetic import unit
from ..vectors.fixed_point import PRODUCT_SCALE, to_fixed
from ..vectors.sparse import Sparse
from .change import BLOCKS, Change

# Each block's share of the dot product, against 1 for the added words. Words tell styles apart,
# and shape tells forms and small edits apart. Tuned on the dev files of docs/benchmarks.md.
HEAD_SHARE = 0.2
CUT_SHARE = 0.25
SMALL_SHARE = 0.3
MEANING_SHARE = 0.5
ENCODER_SHARE = 0.2  # against 1 for all the rest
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
_WORD_WEIGHTS = np.sqrt([1, HEAD_SHARE, CUT_SHARE], dtype=np.float32)
WIDTH = 288  # of the dense features, after PCA. Fewer lose intents, and more only cost time.
KEY_WIDTH = 128  # more find truer neighbours, and grow a large bank's index and search time
_TELLING = 32  # of the added words, by which prompts are looked up


@dataclass(frozen=True)
class Features:
    """A row for each change. The two parts of a row are together no longer than one."""

    words: Sparse  # the added words and, past BUCKETS, the opening and the cut words
    dense: np.ndarray  # shape, small tokens and what the added words mean; then an encoder's part

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def keys(self) -> np.ndarray:
        """By which a pair is found in the pair index."""
        return unit(self.dense[:, :KEY_WIDTH])

    def unit(self) -> "Features":
        """With the two parts of each row together of length one."""
        squares = self.words.squares(len(self)) + np.vecdot(self.dense, self.dense)
        scales = 1 / np.sqrt(squares + np.float32(1e-12))
        return Features(self.words.scaled(scales), self.dense * scales[:, None])

    def take(self, rows: np.ndarray) -> "Features":
        moves = np.full(len(self), -1)
        moves[rows] = np.arange(len(rows))
        return Features(self.words.moved(moves), self.dense[rows])

    def above(self, other: "Features") -> "Features":
        below = other.words.moved(len(self) + np.arange(len(other)))
        return Features(Sparse.joined([self.words, below]), np.vstack([self.dense, other.dense]))

    def beside(self, encoded: np.ndarray, power: float = -0.5) -> "Features":
        """With an encoder's difference vectors, if they have any width.

        Landmarks that lack them take zeros and a power of 0.5, and then compare as before.
        """
        if not encoded.shape[1]:
            return self
        scale = (1 + ENCODER_SHARE) ** power
        dense = np.hstack([self.dense, encoded * ENCODER_SHARE**0.5]) * scale
        return Features(replace(self.words, values=self.words.values * scale), dense)


@dataclass(frozen=True)
class Described:
    """Changes in all the forms that later stages use, a row for each."""

    features: Features
    stems: Sparse  # of the most telling added words, with their TF-IDF
    meanings: np.ndarray  # of the added words, as a static vector
    measures: np.ndarray  # the shape, in units of its usual spread, and then the small tokens


@dataclass(frozen=True)
class FeatureScaler:
    """What is usual among the starter bank's changes."""

    idf: np.ndarray  # by bucket
    small_idf: np.ndarray
    shape_mean: np.ndarray
    shape_scale: np.ndarray
    meaning_mean: np.ndarray
    axes: np.ndarray  # the dense features' first principal ones, in fixed point

    @classmethod
    def fit(cls, changes: Sequence[Change], scorer: Scorer) -> "FeatureScaler":
        counts = np.bincount(_words(changes)[0].summed().columns, minlength=2 * BUCKETS)
        pairs = [change for change in changes if change.is_pair]
        shapes = np.array([change.shape for change in pairs])
        smalls = np.abs([change.small for change in pairs]).sum(axis=0)
        scaler = cls(
            idf=1 + np.log((len(changes) + 1) / (counts + 1), dtype=np.float32),
            small_idf=1 + np.log((len(pairs) + 1) / (smalls + 1), dtype=np.float32),
            shape_mean=shapes.mean(axis=0),
            shape_scale=shapes.std(axis=0) + 0.03 + 0.5 / len(shapes),
            meaning_mean=np.zeros(1, np.float32),
            axes=np.zeros(0),
        )
        scaler = replace(scaler, meaning_mean=scaler._whole(changes, scorer).meanings.mean(axis=0))
        dense = scaler._whole(changes, scorer).features.dense
        axes = np.linalg.eigh(dense.T @ dense).eigenvectors[:, : -WIDTH - 1 : -1]
        return replace(scaler, axes=to_fixed(np.ascontiguousarray(axes)))

    def __call__(self, changes: Sequence[Change], scorer: Scorer, encoded: np.ndarray) -> Described:
        whole = self._whole(changes, scorer)
        dense = to_fixed(whole.features.dense) @ self.axes / PRODUCT_SCALE
        features = Features(whole.features.words, dense).beside(encoded)
        return Described(features, whole.stems, whole.meanings, whole.measures)

    def _whole(self, changes: Sequence[Change], scorer: Scorer) -> Described:
        """Before PCA."""
        words, parts = _words(changes)
        by_part = Sparse(
            3 * words.rows + parts, words.columns, words.values * self.idf[words.columns]
        )
        weights = by_part.unit().values * _WORD_WEIGHTS[parts]
        words = Sparse(words.rows, words.columns, weights)
        added = words.where(parts == 0)
        ends = np.cumsum([len(change.added) for change in changes]).tolist()
        meanings = np.array(
            [
                scorer.meaning(change.added, added.values[end - len(change.added) : end])
                for change, end in zip(changes, ends, strict=True)
            ]
        )
        shapes, smalls = np.array([c.shape for c in changes]), np.array([c.small for c in changes])
        scaled = ((shapes - self.shape_mean) / self.shape_scale).clip(-4, 4) * _SHAPE_WEIGHTS
        has_meaning = meanings.any(axis=1, keepdims=True)
        blocks = [
            scaled * np.array([[change.is_pair] for change in changes]),
            unit(smalls * self.small_idf) * SMALL_SHARE**0.5,
            unit(meanings - self.meaning_mean) * has_meaning * MEANING_SHARE**0.5,
        ]
        return Described(
            features=Features(words, np.hstack(blocks)).unit(),
            stems=_stems(changes, added),
            meanings=meanings,
            measures=np.hstack([(shapes / self.shape_scale).clip(-9, 9), smalls]),
        )


def _words(changes: Sequence[Change]) -> tuple[Sparse, np.ndarray]:
    """The words with their own weights, and each one's part: 0 if added, 1 opening, 2 cut."""
    groups = [group for c in changes for group in (c.added, c.head, c.cut)]
    rows, parts = np.divmod(np.repeat(np.arange(len(groups)), list(map(len, groups))), 3)
    weights = np.ones(len(rows), np.float32)
    weights[parts == 0] = list(chain.from_iterable(change.added.values() for change in changes))
    return Sparse(
        rows, buckets(chain.from_iterable(groups)) + BUCKETS * (parts > 0), weights
    ), parts


def _stems(changes: Sequence[Change], added: Sparse) -> Sparse:
    words = list(chain.from_iterable(change.added for change in changes))
    telling = Sparse(added.rows, np.arange(len(words)), added.values).heaviest(_TELLING)
    stems = stem_buckets(map(words.__getitem__, telling.columns.tolist()))
    return Sparse(telling.rows, stems, telling.values)
