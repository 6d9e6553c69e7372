"""Group a table's rows by how their pairs changed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..index.intents.table import FAMILIES
from ..index.progress import task
from ..index.vectors.clusters import UNEXPLAINED, Clusters, count_clusters
from ..rerank.confidence import UNRELATED
from ..rerank.profiles import MEASURES, WIDTH, balanced
from .groups import TextPair
from .recoverer import Recoverer

_SAMPLE = 3_000  # rows that the clusters are fitted on; the rest are assigned to them
_CHUNK = 10_000
_LEAST_SPREAD = 0.1  # of a measure, a fifth of the starter pairs'; a constant one is not blown up


@dataclass(frozen=True)
class Profiles:
    points: np.ndarray  # a row for each pair
    intents: np.ndarray  # the probability of each family
    checksums: np.ndarray  # to pick rows by their texts, so that shuffling changes nothing
    changes: np.ndarray  # the same for near copies, which would each make a cluster
    notes: list[str]  # why a row has no profile

    @classmethod
    def of(cls, pairs: Iterable[TextPair], count: int, recoverer: Recoverer) -> "Profiles":
        points, intents = (np.zeros((count, n), np.float16) for n in (WIDTH, len(FAMILIES)))
        (checksums, changes), notes = np.zeros((2, count), np.int64), []
        with task("Reading pairs", count) as advance:
            for row, (observed, embedding) in enumerate(recoverer.observe(pairs)):
                is_unrelated = embedding is not None and embedding.unrelated > UNRELATED
                notes.append(observed.pair.problem or "unrelated" * is_unrelated)
                if embedding:
                    points[row], intents[row] = embedding.profile, observed.intents[FAMILIES]
                    checksums[row], changes[row] = (
                        observed.pair.checksum,
                        observed.pair.change_checksum,
                    )
                advance(1)
        return cls(points, intents, checksums, changes, notes)

    def ordered(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(self.checksums[rows], kind="stable")]

    def count(self, rows: np.ndarray, most: int = 50, seed: int = 0) -> int:
        """How many instructions these rows seem to have."""
        sample = self._sample(rows)
        points, intents = (part[sample].astype(np.float32) for part in (self.points, self.intents))
        return count_clusters(points, intents, most, seed)

    def discover(self, rows: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """As `cluster`, with the number found. Faint differences show only inside a cluster."""
        count = self.count(rows, most, seed)
        labels, probabilities = self.cluster(rows, count, seed)
        for label in range(count if count > 1 else 0):
            inside = np.flatnonzero(labels == label)
            parts = self.count(rows[inside], most - count + 1, seed) if len(inside) else 1
            if parts > 1:
                found, sure = self.cluster(rows[inside], parts, seed)
                labels[inside] = np.where(
                    found > 0, found + count - 1, np.where(found, found, label)
                )
                probabilities[inside] *= sure
                count += parts - 1
        return labels, probabilities

    def cluster(self, rows: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """For each of the rows, its cluster or UNEXPLAINED, and how surely it belongs there."""
        sample = self.points[self._sample(rows)].astype(np.float32)
        clusters = Clusters.fit(sample, _scales(sample), count, seed)
        chunks = np.array_split(rows, len(rows) // _CHUNK + 1)
        parts = zip(*(clusters.assign(self.points[chunk]) for chunk in chunks), strict=True)
        labels, probabilities = map(np.concatenate, parts)
        sizes = np.bincount(labels - UNEXPLAINED)[labels - UNEXPLAINED]
        least = min(3, len(rows) // count)
        return np.where(sizes >= least, labels, UNEXPLAINED), probabilities

    def _sample(self, rows: np.ndarray) -> np.ndarray:
        rows = self.ordered(rows)
        firsts = np.sort(np.unique(self.changes[rows], return_index=True)[1])
        return rows[firsts[:_SAMPLE]]


def _scales(sample: np.ndarray) -> np.ndarray:
    """Standardize within the table, so that what differs among its own pairs counts most."""
    scales = np.ones(WIDTH, np.float32)
    scales[:MEASURES] = 1 / (sample[:, :MEASURES].std(axis=0) + _LEAST_SPREAD)
    return balanced(sample, scales)
