"""Kernel ridge regression from a change to its prompt.

A change is compared with the bank's *landmarks*, and the cubed similarities are mapped to the
targets. A small bank's rows are all landmarks. A large one has a fixed sample of them and is read
in chunks (Nyström's method), so that time is linear in the rows and memory is bounded.
"""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from ..text.hashing import BUCKETS
from ..vectors.arithmetic import lengths
from ..vectors.fixed_point import PRODUCT_SCALE, to_fixed
from ..vectors.postings import Postings
from .features import Features

MOST_EXACT = 16_000  # rows; their kernel takes 1 GB
WIDTH = 288  # of the dense features, after PCA. Fewer lose intents, and more only cost time.
BASIS = 4_096  # landmarks of a larger bank; its build time grows with their square
# Higher leans to the mean prompt, lower follows single pairs. Tuned with `bench quality` on the dev
# files.
RIDGE = 2.0

Chunk = tuple[Sequence[Features], np.ndarray, np.ndarray]  # features, targets, weights


@dataclass(frozen=True)
class Landmarks:
    words: Postings
    axes: np.ndarray  # the dense features' first principal ones
    dense: np.ndarray  # along those, in fixed point

    @classmethod
    def of(cls, features: Sequence[Features], axes: np.ndarray) -> "Landmarks":
        keys, weights = [f.buckets for f in features], [f.weights for f in features]
        dense = to_fixed(np.array([f.dense for f in features]) @ axes)
        return cls(Postings.of(keys, weights, 2 * BUCKETS), axes, dense)

    def similarity(self, features: Sequence[Features]) -> np.ndarray:
        """Cosines: a row for each change and a column for each landmark."""
        # A row at a time, since a product of floats rounds differently in each batch.
        cosines = to_fixed(np.array([f.dense @ self.axes for f in features])) @ self.dense.T
        cosines /= PRODUCT_SCALE
        for row, f in zip(cosines, features, strict=True):
            row += self.words.dot(f.buckets, f.weights, len(row))
        return cosines


@dataclass(frozen=True)
class KernelRegression:
    coefficients: np.ndarray  # a row for each target, in fixed point
    scales: np.ndarray
    offsets: np.ndarray

    def __call__(self, similarity: np.ndarray) -> np.ndarray:
        """The targets' estimates. They shrink to zero for a change that is like no landmark."""
        values = kernel(similarity)
        # Unrelated changes have a kernel of a half. Without it, the precision goes to the rest.
        values -= np.float32(0.5)
        sizes = lengths(values)
        return to_fixed(values / sizes) @ self.coefficients.T * self.scales * sizes + self.offsets

    def beside(self, other: "KernelRegression") -> "KernelRegression":
        """One map to the targets of both."""
        return KernelRegression(
            *map(np.concatenate, zip(astuple(self), astuple(other), strict=True))
        )

    @classmethod
    def of(cls, dual: np.ndarray, offsets: np.ndarray | float = 0) -> "KernelRegression":
        """From a row of coefficients for each landmark."""
        rows = np.ascontiguousarray(dual.T, np.float32)
        sizes = lengths(rows)
        return cls(
            to_fixed(rows / sizes), sizes[:, 0] / PRODUCT_SCALE, rows.sum(axis=1) / 2 + offsets
        )


class ExactFit:
    """The solution for any targets, from the similarities among all rows."""

    def __init__(self, similarity: np.ndarray, ridge: np.ndarray | float) -> None:
        from scipy import linalg

        gram = np.empty_like(similarity)
        for start in range(0, len(gram), 512):  # in parts, to spare two more such matrices
            gram[start : start + 512] = kernel(similarity[start : start + 512])
        gram[np.diag_indices(len(gram))] += ridge
        # LAPACK works in place on the transpose, which is the same matrix in its own order.
        self._factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)

    def dual(self, targets: np.ndarray) -> np.ndarray:
        from scipy import linalg

        return linalg.cho_solve((self._factor, True), targets, check_finite=False)

    def left_out(self, targets: np.ndarray, dual: np.ndarray) -> np.ndarray:
        """What each row would get from a fit to all the others. It uses the fit up."""
        from scipy.linalg import lapack

        inverse, _ = lapack.strtri(self._factor, lower=1, overwrite_c=1)
        del self._factor
        return targets - dual / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def fit_chunks(landmarks: Landmarks, among: np.ndarray, chunks: Iterable[Chunk]) -> np.ndarray:
    """Coefficients for a few landmarks, from all rows. `among` holds their similarities."""
    from scipy import linalg

    own = kernel(among)
    usual, count = own.mean(axis=0), len(own)
    products, moments = np.zeros((count + 1, count + 1)), np.float64(0)
    for features, targets, weights in chunks:
        # Float32 is twice as fast, and precise enough once what all rows share is set apart.
        values = np.ones((len(features), count + 1), np.float32)
        values[:, :-1] = kernel(landmarks.similarity(features)) - usual
        roots = np.sqrt(weights)[:, None]
        values *= roots
        products += values.T @ values
        moments = moments + values.T @ (targets * roots)

    def restored(sums: np.ndarray) -> np.ndarray:
        return sums[:-1] + usual[:, None] * sums[-1]

    # Without the added diagonal, duplicate rows would make the matrix singular.
    gram = restored(restored(products).T) + RIDGE * (own + 0.05 * np.eye(count))
    return linalg.solve(gram, restored(np.asarray(moments)), assume_a="sym")


def kernel(similarity: np.ndarray) -> np.ndarray:
    """(1 + cosine)³ / 2, which lets features count in twos and threes."""
    shifted = similarity + np.float32(1)
    values = shifted * shifted
    values *= shifted
    values /= 2
    return values
