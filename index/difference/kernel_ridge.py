"""Kernel ridge regression from a change to its prompt.

A change is compared with *landmarks*, and the cubed similarities are mapped to the targets. The map
is fitted to all rows, a chunk at a time (Nyström's method), in linear time and bounded memory.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..intents.table import NO_INTENT
from ..vectors.arithmetic import lengths
from ..vectors.fixed_point import PRODUCT_SCALE, to_fixed
from ..vectors.pca import AXES
from ..vectors.sparse import Sparse
from .features import WIDTH, Features
from .landmarks import Landmarks

# Higher leans to what was known before, lower follows single pairs. Tuned with `bench quality` on
# the dev files.
RIDGE = 2.0
_JITTER = 0.01  # without it, duplicate landmarks would make their kernel singular

Chunk = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows in a basis, targets, weights


def kernel(similarity: np.ndarray) -> np.ndarray:
    """(1 + cosine)³ / 2, which lets features count in twos and threes."""
    shifted = similarity + np.float32(1)
    values = shifted * shifted
    values *= shifted
    values /= 2
    return values


@dataclass(frozen=True)
class KernelRegression:
    """A fitted map in the form that answers."""

    coefficients: np.ndarray  # a column for each target, in fixed point
    scales: np.ndarray
    offsets: np.ndarray

    def __call__(self, similarity: np.ndarray) -> np.ndarray:
        values = kernel(similarity)
        # Unrelated changes have a kernel of a half. Without it, the precision goes to the rest.
        values -= np.float32(0.5)
        sizes = lengths(values)
        return to_fixed(values / sizes) @ self.coefficients * self.scales * sizes + self.offsets

    @classmethod
    def of(cls, dual: np.ndarray, offsets: np.ndarray) -> "KernelRegression":
        """From a row of coefficients for each landmark."""
        dual = dual.astype(np.float32)
        sizes = lengths(dual.T)[:, 0]
        offsets = (dual.sum(axis=0) / 2 + offsets).astype(np.float32)
        return cls(to_fixed(dual / sizes), sizes / PRODUCT_SCALE, offsets)


@dataclass(frozen=True)
class KernelMap:
    """A fitted map in the form that can be built on."""

    landmarks: Features
    dual: np.ndarray  # a row for each landmark
    offsets: np.ndarray

    @classmethod
    def blank(cls) -> "KernelMap":
        """It estimates the mean prompt, and no intent."""
        nothing, offsets = np.zeros(0, int), np.zeros(AXES + NO_INTENT, np.float32)
        words = Sparse(nothing, nothing, offsets[:0])
        return cls(Features(words, np.zeros((0, WIDTH), np.float32)), offsets[None][:0], offsets)

    def widened(self, width: int) -> "KernelMap":
        """The same map, for features that have an encoder's part of this width."""
        zeros = np.zeros((len(self.landmarks), width), np.float32)
        return KernelMap(self.landmarks.beside(zeros, 0.5), self.dual, self.offsets)

    def __call__(self, features: Features) -> np.ndarray:
        return kernel(Landmarks.of(self.landmarks).similarity(features)) @ self.dual + self.offsets

    def plus(self, landmarks: Features, dual: np.ndarray) -> "KernelMap":
        both = self.landmarks.above(landmarks)
        return KernelMap(both, np.vstack([self.dual, dual]), self.offsets)


class Basis:
    """Coordinates in which kernel ridge regression over some landmarks is a linear one."""

    def __init__(self, landmarks: Features) -> None:
        from scipy.linalg import cholesky, lapack

        self.landmarks, self._compared = landmarks, Landmarks.of(landmarks)
        among = kernel(self._compared.similarity(landmarks)) + _JITTER * np.eye(len(landmarks))
        self._whitening = lapack.dtrtri(cholesky(among))[0].astype(np.float32)

    def __call__(self, features: Features) -> np.ndarray:
        return kernel(self._compared.similarity(features)) @ self._whitening

    def dual(self, coefficients: np.ndarray) -> np.ndarray:
        return self._whitening @ coefficients


class Ridge:
    def __init__(self, chunks: Iterable[Chunk], penalty: float) -> None:
        from scipy.linalg import cho_solve, cholesky

        gram = moments = np.zeros((1, 1))
        for rows, targets, weights in chunks:
            roots = np.sqrt(weights)[:, None]
            rows = rows * roots
            gram, moments = gram + rows.T @ rows, moments + rows.T @ (targets * roots)
        self._factor = cholesky(gram + penalty * np.eye(len(gram)))
        self.coefficients = cho_solve((self._factor, False), moments).astype(np.float32)

    def left_out(self, rows: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What some of the fitted rows would each get from a fit to all the others."""
        from scipy.linalg import solve_triangular

        solved = solve_triangular(self._factor.astype(np.float32), rows.T, trans="T").T
        leverage = weights * np.vecdot(solved, solved)
        return targets - (targets - rows @ self.coefficients) / (1 - leverage)[:, None]
