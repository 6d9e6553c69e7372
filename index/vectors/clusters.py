"""Cluster difference embeddings, choosing the number of clusters."""

from dataclasses import dataclass

import numpy as np

from .arithmetic import unit

UNEXPLAINED = -1
# The cosine from which two clusters are joined. Lower merges kindred prompts; the halves of one
# prompt's pairs have 0.8 or more.
_SAME_WAY = 0.76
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
        members = [points[labels == name] for name in names]
        centres = unit(np.array([group.mean(axis=0) for group in members]))
        alike = sorted(
            (-(centres[a] @ centres[b]), a, b)
            for a, b in np.argwhere(np.triu(centres @ centres.T, 1) >= _SAME_WAY)
        )
        pair = next(((a, b) for _, a, b in alike if not _parted(members[a], members[b])), None)
        if pair is None:
            break
        labels = np.where(labels == names[pair[1]], names[pair[0]], labels)
    return labels


def _parted(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a real gap lies between two large clusters. Halves of one lie 2.7 spreads apart."""
    if min(len(first), len(second)) < 100:  # few points in many dimensions always seem to part
        return False
    axis = first.mean(axis=0) - second.mean(axis=0)
    return bool(axis @ axis > 4 * ((first @ axis).std() + (second @ axis).std()) / 2)
