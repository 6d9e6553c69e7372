"""Cluster profiles with a Gaussian mixture, choosing the number of clusters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .arithmetic import unit

UNEXPLAINED = -1
# These constants were tuned on templates_dev, both whole and one prompt at a time.
_FLOOR = 0.015  # added to each cluster's variance, since even one prompt's pairs vary this much
_AXES = 5  # the principal axes on which clusters are counted
# At most this many rows per cluster count as evidence. With more, every real prompt would be split.
_EVIDENCE = 200
# Noise lowers the cosine of two clusters' mean intents by this much over the smaller one's size.
_NOISE = 1.6
_TEMPERATURE = 2.5  # softens a mixture's probabilities, which are far too confident
# A row is unexplained at this many times the usual squared distance from its cluster's centre.
_FAR = 6
# The search stops after _PATIENCE counts in a row without a gain. A cluster needs _FEWEST rows.
_PATIENCE, _FEWEST = 2, 4


class Caution(NamedTuple):
    """How much evidence it takes to count one more cluster."""

    cost: float  # the penalty for each of a mixture's parameters, as a share of BIC's
    same: float  # two clusters are merged if the likeness of their intents reaches this


# GENEROUS is for tables of several prompts. There, too many clusters are better than too few, since
# a user can merge two clusters but cannot split one.
STRICT, GENEROUS = Caution(0.45, 0.64), Caution(0.12, 0.76)


def count_clusters(
    points: np.ndarray, intents: np.ndarray, most: int, seed: int, caution: Caution = STRICT
) -> int:
    """The number of clusters, up to `most`, that a mixture finds and that differ in their intents.

    `points` is (rows, features), and `intents` is (rows, intents).
    """
    points = _principal(points - points.mean(axis=0), min(_AXES, max(len(points) // 6, 2)))[0]
    most = min(most, len(np.unique(points, axis=0)) // _FEWEST)
    if most < 2:
        return 1
    return _distinct(_labels(points, most, seed, caution.cost), intents, caution.same)


def _labels(points: np.ndarray, most: int, seed: int, cost: float) -> np.ndarray:
    """Each point's cluster in the mixture that is best by BIC: (rows, axes) to (rows,)."""
    rows, fits, best = len(points), [], 0
    for count in _counts(most):
        mixture = _mixture(points, count, seed, 2)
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


def likeness(labels: np.ndarray, intents: np.ndarray) -> np.ndarray:
    """The cosine of each two clusters' mean intents, corrected for noise.

    `labels` is (rows,), and `intents` is (rows, intents). The result is (clusters, clusters), and
    is filled only above the diagonal.
    """
    names, sizes = np.unique(labels, return_counts=True)
    centres = unit(np.array([intents[labels == name].mean(axis=0) for name in names]))
    return np.triu(centres @ centres.T + _NOISE / np.minimum(sizes[:, None], sizes), 1)


def _distinct(labels: np.ndarray, intents: np.ndarray, same: float) -> int:
    """How many clusters differ in intents, given `labels` (rows,) and `intents` (rows, intents)."""
    sizable = np.bincount(labels)[labels] >= _FEWEST
    labels, intents = labels[sizable], intents[sizable]
    while len(names := np.unique(labels)) > 1:
        cosines = likeness(labels, intents)
        if cosines.max() < same:
            break
        first, second = names[list(np.unravel_index(cosines.argmax(), cosines.shape))]
        labels = np.where(labels == second, first, labels)
    return max(len(names), 1)


@dataclass(frozen=True)
class Clusters:
    """A Gaussian mixture, with the PCA projection that it was fitted on."""

    centre: np.ndarray  # (features,)
    axes: np.ndarray  # (features, width), with each feature's scale folded in
    mixture: Any

    @classmethod
    def fit(cls, points: np.ndarray, scales: np.ndarray, count: int, seed: int) -> "Clusters":
        """Fit up to `count` clusters to `points` (rows, features) times `scales` (features,)."""
        centre, count = points.mean(axis=0), min(count, len(np.unique(points, axis=0)))
        width = min(12, max(min(len(points) // (4 * count), _AXES), count))
        reduced, axes = _principal((points - centre) * scales, width)
        twice = np.vstack([reduced] * (1 + (len(points) < 2)))  # scikit-learn wants two rows
        return cls(centre, scales[:, None] * axes, _mixture(twice, count, seed, 4))

    def assign(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cluster or UNEXPLAINED, and the probability of its likeliest cluster.

        `points` is (rows, features), and both results are (rows,).
        """
        reduced, mixture = (points - self.centre) @ self.axes, self.mixture
        odds = (mixture.predict_proba(reduced) + 1e-30) ** (1 / _TEMPERATURE)
        labels = odds.argmax(axis=1)
        offsets = reduced - mixture.means_[labels]
        whitened = np.einsum("ni,nij->nj", offsets, mixture.precisions_cholesky_[labels])
        is_near = np.square(whitened).mean(axis=1) < _FAR
        return np.where(is_near, labels, UNEXPLAINED), odds.max(axis=1) / odds.sum(axis=1)


def _principal(centred: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """PCA of (rows, features): the projected points (rows, width) and axes (features, width)."""
    from sklearn.decomposition import PCA

    with np.errstate(invalid="ignore"):  # points that are all alike have no variance to share out
        axes = PCA(min(width, *centred.shape), svd_solver="full").fit(centred).components_.T
    return centred @ axes.astype(np.float64), axes


def _mixture(points: np.ndarray, count: int, seed: int, tries: int) -> Any:
    from sklearn.mixture import GaussianMixture

    options = {"reg_covar": _FLOOR, "n_init": tries, "max_iter": 500}
    return GaussianMixture(count, random_state=seed, **options).fit(points)
