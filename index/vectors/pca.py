"""Principal component analysis of prompts' vectors."""

from dataclasses import dataclass

import numpy as np

from .arithmetic import by_row

AXES = 192  # of 768. More keep finer shades of a prompt, and slow every later product.


@dataclass(frozen=True)
class PCA:
    """A vector's *coordinates* say how far it lies from the mean along each axis."""

    mean: np.ndarray
    axes: np.ndarray
    spread: np.ndarray  # the standard deviation along each axis

    @classmethod
    def fit(cls, vectors: np.ndarray, weights: np.ndarray) -> "PCA":
        mean = (weights @ vectors / weights.sum()).astype(np.float32)
        sample = vectors[:: len(vectors) // 50_000 + 1]
        centred = sample - mean
        moments = centred.T @ centred / len(sample) + np.outer(mean, mean)  # the mean is an axis
        axes = np.linalg.eigh(moments).eigenvectors[:, : -AXES - 1 : -1].copy()
        return cls(mean, axes, np.sqrt(np.square(centred @ axes).mean(axis=0) + 1e-6))

    def coordinates(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.axes

    def vectors(self, coordinates: np.ndarray) -> np.ndarray:
        return self.mean + by_row(coordinates, self.axes.T)
