"""Group a table's rows by how their pairs changed."""

from dataclasses import dataclass

import numpy as np

from ...index.vectors.arithmetic import top
from ...index.vectors.clusters import (
    GENEROUS,
    STRICT,
    UNEXPLAINED,
    Caution,
    Clusters,
    count_clusters,
    likeness,
)
from ...rerank.degree import Change
from ...rerank.profiles import profile_scales
from .survey import Survey

_SAMPLE = 3_000  # rows that the clusters are fitted on; the rest are assigned to them
_CHUNK = 10_000
# The next four were tuned on draws from templates_dev and polish_dev.
_WEIGHT = 0.7  # the weight of the queries, and of the intents; the plain measures have 1
_NEARLY_APART = 0.9  # two clusters whose intents are less alike than this may be two prompts
# The smaller half of a group needs this share of its rows, and this many rows.
_LEAST_HALF, _FEWEST_IN_HALF = 0.2, 10
# One prompt lays out unlike texts differently, so the change in lines hardly counts toward the
# number of clusters. Once that is known, it helps to tell them apart, and weighs this much more.
_LINES = 6


@dataclass(frozen=True)
class Clustering:
    """Clusters a survey's rows. Every `rows` argument is a 1-D array of row indices."""

    survey: Survey
    seed: int = 0

    def is_mixed(self, rows: np.ndarray) -> bool:
        """Whether these rows plainly have more than one instruction."""
        return len(rows) > 0 and self._count(rows, 5, STRICT) > 1

    def count(self, rows: np.ndarray, most: int) -> int:
        """Estimate how many instructions the rows have, up to `most`.

        Among several, some often shade into others, so over two are counted again more generously.
        """
        plain = self._count(rows, most, STRICT)
        return max(self._count(rows, most, GENEROUS), plain) if plain > 2 else plain

    def _count(self, rows: np.ndarray, most: int, caution: Caution) -> int:
        sample = self._sample(rows)
        points, intents = self._points(sample), self.survey.intents[sample].astype(np.float32)
        return count_clusters(points * _scales(points, intents), intents, most, self.seed, caution)

    def halves(self, groups: list[np.ndarray]) -> list[list[np.ndarray]]:
        """For each group of rows, the two halves that it would split into, given one more cluster.

        The list is empty for a group that would stay whole, or whose halves have the same intents.
        """
        if not groups:
            return []
        labels, _ = self.cluster(np.concatenate(groups), len(groups) + 1)
        found = []
        for rows, own in zip(
            groups, np.split(labels, np.cumsum(list(map(len, groups)))), strict=False
        ):
            sizes = np.bincount(own[own != UNEXPLAINED], minlength=2)
            first, second = top(sizes, 2)
            inside = (own == first) | (own == second)
            intents = self.survey.intents[rows[inside]].astype(np.float32)
            is_two = (
                sizes[second] >= max(_LEAST_HALF * len(rows), _FEWEST_IN_HALF)
                and likeness(own[inside], intents).max() < _NEARLY_APART
            )
            found.append([rows[own == first], rows[own == second]] if is_two else [])
        return found

    def cluster(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster or UNEXPLAINED, and the probability that it is in it; both (rows,)."""
        sample = self._sample(rows)
        points = self._points(sample)
        scales = _scales(points, self.survey.intents[sample])
        scales[Change._fields.index("lines")] *= _LINES
        clusters = Clusters.fit(points, scales, count, self.seed)
        chunks = np.array_split(rows, len(rows) // _CHUNK + 1)
        parts = zip(*(clusters.assign(self._points(chunk)) for chunk in chunks), strict=True)
        labels, probabilities = map(np.concatenate, parts)
        sizes = np.bincount(labels - UNEXPLAINED)[labels - UNEXPLAINED]
        least = min(3, len(rows) // count)
        return np.where(sizes >= least, labels, UNEXPLAINED), probabilities

    def _points(self, rows: np.ndarray) -> np.ndarray:
        """Each row's profile beside the square roots of its intents, as (rows, features)."""
        return np.hstack([self.survey.profiles(rows), np.sqrt(self.survey.intents[rows])])

    def _sample(self, rows: np.ndarray) -> np.ndarray:
        return self.survey.distinct(self.survey.ordered(rows))[:_SAMPLE]


def _scales(points: np.ndarray, intents: np.ndarray) -> np.ndarray:
    """A factor for each feature, (features,), that standardizes the points within the table.

    What differs among the table's own pairs then counts most. `points` is (rows, features), and
    `intents` is (rows, families).
    """
    profiles, roots = np.split(points - points.mean(axis=0), [-intents.shape[1]], axis=1)
    by_intent = np.full(roots.shape[1], _WEIGHT / np.sqrt(roots.var(axis=0).sum() + 1e-3))
    return np.append(profile_scales(profiles, _WEIGHT), by_intent) / np.sqrt(1 + 2 * _WEIGHT**2)
