"""Group a table's rows by how their pairs changed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..index.progress import task
from ..index.vectors.clusters import UNEXPLAINED, Clusters, count_clusters
from ..rerank.confidence import UNRELATED
from ..rerank.profiles import Profiler
from .groups import TextPair
from .recoverer import Recoverer

# Tuned on templates_dev.
_SHARES = {
    "difference": 0.5,
    "overlap": 1,
    "extent": 1,
    "kinds": 0.3,
    "checks": 0.5,
    "intents": 1.2,
}
PROFILE = Profiler(_SHARES)
_INTENTS = PROFILE.blocks == "intents"
_SAMPLE = 3_000  # rows that the clusters are fitted on; the rest are assigned to them
_CHUNK = 10_000
_LEAST_SPREAD = 0.3  # of a feature's spread in the bank; a constant one is not blown up


@dataclass(frozen=True)
class Profiles:
    points: np.ndarray  # a row for each pair
    checksums: np.ndarray  # to pick rows by their texts, so that shuffling changes nothing
    changes: np.ndarray  # the same for near copies, which would each make a cluster
    notes: list[str]  # why a row has no profile

    @classmethod
    def of(cls, pairs: Iterable[TextPair], count: int, recoverer: Recoverer) -> "Profiles":
        points = np.zeros((count, len(PROFILE.blocks)), np.float16)
        (checksums, changes), notes = np.zeros((2, count), np.int64), []
        with task("Reading pairs", count) as advance:
            for row, (observed, embedding) in enumerate(recoverer.observe(pairs)):
                is_unrelated = embedding is not None and embedding.unrelated > UNRELATED
                notes.append(observed.pair.problem or "unrelated" * is_unrelated)
                if embedding:
                    points[row] = PROFILE(embedding.measures, observed.intents)
                    checksums[row], changes[row] = (
                        observed.pair.checksum,
                        observed.pair.change_checksum,
                    )
                advance(1)
        return cls(points, checksums, changes, notes)

    def ordered(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(self.checksums[rows], kind="stable")]

    def count(self, rows: np.ndarray, most: int = 50, seed: int = 0) -> int:
        """How many instructions these rows seem to have."""
        sample = self._sample(rows)
        return count_clusters(sample, sample[:, _INTENTS] ** 2, most, seed)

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
        sample = self._sample(rows)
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
        return self.points[rows[firsts[:_SAMPLE]]].astype(np.float32)


def _scales(sample: np.ndarray) -> np.ndarray:
    """Standardize within the table, so that what differs among its own pairs counts most."""
    scales = np.where(_INTENTS, 1, 1 / (sample.std(axis=0) + _LEAST_SPREAD * PROFILE.weights))
    for name, share in _SHARES.items():
        block = PROFILE.blocks == name
        scales[block] *= np.sqrt(share / ((sample * scales)[:, block].var(axis=0).sum() + 1e-3))
    return scales
