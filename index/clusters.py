"""Cluster difference embeddings, choosing the number of clusters."""

from dataclasses import dataclass

import numpy as np

from .exact import unit

UNEXPLAINED = -1
_MOST_SILHOUETTE = 3_000


@dataclass(frozen=True)
class Clusters:
    centres: np.ndarray
    floors: np.ndarray  # the cosine to its centre that a member needs

    def assign(self, vectors: np.ndarray) -> np.ndarray:
        if not len(self.centres):
            return np.full(len(vectors), UNEXPLAINED)
        cosines = unit(vectors) @ self.centres.T
        nearest = cosines.argmax(axis=1)
        return np.where(cosines.max(axis=1) >= self.floors[nearest], nearest, UNEXPLAINED)

    @classmethod
    def fit(cls, vectors: np.ndarray, count: int | None, most: int, seed: int) -> "Clusters":
        """k-means on the sphere, for the k with the best silhouette."""
        from sklearn.cluster import KMeans
        from sklearn.metrics import silhouette_score

        points = unit(vectors)
        distinct = len(np.unique(points, axis=0))
        tried = [k for k in (*range(2, 13), 15, 18, 22, 27, 33, 40, 50, 65, 80, 100) if k <= most]
        tried = (
            [min(count, distinct)]
            if count
            else [k for k in tried if k <= min(distinct, len(points) // 3)]
        )
        options = [KMeans(k, n_init=4, random_state=seed).fit_predict(points) for k in tried]
        labels = np.zeros(len(points), int)
        if count:
            labels = options[0]
        elif options:
            few = slice(None, None, len(points) // _MOST_SILHOUETTE + 1)
            distances = np.maximum(1 - points[few] @ points[few].T, 0)
            np.fill_diagonal(distances, 0)
            scores = [
                silhouette_score(distances, found[few], metric="precomputed") for found in options
            ]
            # A silhouette leans to few clusters, and too many can be joined again.
            near_best = np.flatnonzero(np.array(scores) >= max(scores) - 0.15 * abs(max(scores)))
            labels = _joined(points, options[near_best[-1]])
        smallest = 1 if count else max(min(3, len(points)), len(points) // 200)
        groups = [points[labels == k] for k in np.unique(labels) if (labels == k).sum() >= smallest]
        centres = unit(
            np.array([group.mean(axis=0) for group in groups]).reshape(-1, points.shape[1])
        )
        usual = np.array(
            [np.median(group @ centre) for group, centre in zip(groups, centres, strict=True)]
        )
        return cls(centres, np.maximum(0.45 * usual, 0.2))


def _joined(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A silhouette cannot choose one cluster, so join those that point the same way."""
    while len(names := np.unique(labels)) > 1:
        centres = unit(np.array([points[labels == name].mean(axis=0) for name in names]))
        cosines = centres @ centres.T - 2 * np.eye(len(names))
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        if cosines[first, second] < 0.76:
            break
        labels = np.where(labels == names[second], names[first], labels)
    return labels
