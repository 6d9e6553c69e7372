"""Cluster profiles with a Gaussian mixture, choosing the number of clusters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arithmetic import unit

UNEXPLAINED = -1
# All were tuned on templates_dev, whole and one prompt at a time.
# A shape of mixture, the variance that one prompt's pairs have anyway, and a parameter's cost.
_COUNTERS = (("full", 0.04, 0.3), ("diag", 0.06, 1.0))
_EVIDENCE = 200  # rows a cluster. Given more, a mixture would split every real prompt.
_SAME_WAY = 0.8  # the cosine between two clusters' intents from which they are one
_TEMPERATURE = 2.5  # a mixture is far too sure of its rows
_FAR = 6  # times the usual squared distance from its cluster's centre, a row is unexplained
_PATIENCE, _FEWEST = 2, 4


def count_clusters(points: np.ndarray, intents: np.ndarray, most: int, seed: int) -> int:
    """As many as two shapes of mixture both see, and that differ in their intents."""
    points = _principal(points - points.mean(axis=0), min(10, max(len(points) // 8, 2)))[0]
    most = min(most, len(np.unique(points, axis=0)) // _FEWEST)
    if most < 2:
        return 1
    found = (_labels(points, *counter, most, seed) for counter in _COUNTERS)
    return min(_distinct(labels, intents) for labels in found)


def _labels(
    points: np.ndarray, shape: str, floor: float, cost: float, most: int, seed: int
) -> np.ndarray:
    """Of the mixture that is best by BIC."""
    rows, fits, best = len(points), [], 0
    for count in _counts(most):
        mixture = _mixture(points, count, shape, floor, seed, 2)
        likelihood = mixture.score(points)
        fits.append((mixture, likelihood, cost * (mixture.bic(points) + 2 * rows * likelihood)))
        gain = 2 * min(rows, _EVIDENCE * count) * (likelihood - fits[best][1])
        if gain > fits[-1][2] - fits[best][2]:
            best = len(fits) - 1
        elif len(fits) - 1 - best >= _PATIENCE:
            break
    return fits[best][0].predict(points)


def _counts(most: int) -> Iterator[int]:
    count = 1
    while count <= most:
        yield count
        count += 1 + count // 10


def _distinct(labels: np.ndarray, intents: np.ndarray) -> int:
    """How many of the clusters differ in their intents."""
    sizable = np.bincount(labels)[labels] >= _FEWEST
    labels, intents = labels[sizable], intents[sizable]
    while len(names := np.unique(labels)) > 1:
        centres = unit(np.array([intents[labels == name].mean(axis=0) for name in names]))
        cosines = np.triu(centres @ centres.T, 1)
        if cosines.max() < _SAME_WAY:
            break
        first, second = names[list(np.unravel_index(cosines.argmax(), cosines.shape))]
        labels = np.where(labels == second, first, labels)
    return max(len(names), 1)


@dataclass(frozen=True)
class Clusters:
    centre: np.ndarray
    axes: np.ndarray  # with each feature's scale folded in
    mixture: Any

    @classmethod
    def fit(cls, points: np.ndarray, scales: np.ndarray, count: int, seed: int) -> "Clusters":
        centre, count = points.mean(axis=0), min(count, len(np.unique(points, axis=0)))
        width = min(12, max(len(points) // (6 * count), count, 2))
        reduced, axes = _principal((points - centre) * scales, width)
        twice = np.vstack([reduced] * (1 + (len(points) < 2)))  # scikit-learn wants two rows
        return cls(centre, scales[:, None] * axes, _mixture(twice, count, "full", 0.01, seed, 4))

    def assign(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster, and the probability that it belongs there."""
        reduced, mixture = (points - self.centre) @ self.axes, self.mixture
        odds = (mixture.predict_proba(reduced) + 1e-30) ** (1 / _TEMPERATURE)
        labels = odds.argmax(axis=1)
        offsets = reduced - mixture.means_[labels]
        whitened = np.einsum("ni,nij->nj", offsets, mixture.precisions_cholesky_[labels])
        is_near = np.square(whitened).mean(axis=1) < _FAR
        return np.where(is_near, labels, UNEXPLAINED), odds.max(axis=1) / odds.sum(axis=1)


def _principal(centred: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    centred = centred.astype(np.float64)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -width:]
    return centred @ axes, axes


def _mixture(
    points: np.ndarray, count: int, shape: str, floor: float, seed: int, tries: int
) -> Any:
    from sklearn.mixture import GaussianMixture

    options = {"covariance_type": shape, "reg_covar": floor, "n_init": tries, "max_iter": 500}
    return GaussianMixture(count, random_state=seed, **options).fit(points)
