"""The few changes that every other is compared with, so that no answer's cost grows with a bank."""

from dataclasses import dataclass

import numpy as np

from ..text.hashing import BUCKETS
from ..vectors.faiss_index import faiss
from ..vectors.fixed_point import PRODUCT_SCALE, to_fixed
from ..vectors.sparse import Postings
from .features import Features

MOST_LANDMARKS = 2_048  # as good as all of the starter bank's rows; half as many lose a point
_MOST_WORDS = 64  # of a cluster
_CLUSTERED_WIDTH = 192


@dataclass(frozen=True)
class Landmarks:
    words: Postings
    dense: np.ndarray  # a column for each, in fixed point

    @classmethod
    def of(cls, features: Features) -> "Landmarks":
        dense = np.ascontiguousarray(to_fixed(features.dense).T)
        return cls(Postings.of(features.words, 2 * BUCKETS), dense)

    def similarity(self, features: Features) -> np.ndarray:
        """Cosines: a row for each change and a column for each landmark."""
        cosines = to_fixed(features.dense) @ self.dense
        cosines /= PRODUCT_SCALE
        terms = self.words.products(features.words)
        np.add.at(cosines.ravel(), terms.rows * cosines.shape[1] + terms.columns, terms.values)
        return cosines


def choose_landmarks(features: Features, targets: np.ndarray) -> Features:
    """A small bank's rows. A larger one's are clustered by how they changed and what was asked.

    A cluster's centre holds the words that its rows share, and beats any one of them.
    """
    if len(features) <= MOST_LANDMARKS:
        return features
    points = np.hstack([features.dense, targets])
    points = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, -_CLUSTERED_WIDTH:]
    means = faiss().Kmeans(points.shape[1], MOST_LANDMARKS, niter=5, min_points_per_centroid=1)
    means.train(points)
    used, clusters = np.unique(means.assign(points)[1], return_inverse=True)
    words = features.words.moved(clusters).summed().heaviest(_MOST_WORDS)
    dense = np.zeros((len(used), features.dense.shape[1]), np.float32)
    np.add.at(dense, clusters, features.dense)
    return Features(words, dense).unit()
