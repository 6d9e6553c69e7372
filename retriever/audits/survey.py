"""A table's rows in numbers: how each pair changed. Clustering and comparing start from these."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...index.encoder.weights import AXES
from ...index.intents.table import FAMILIES
from ...index.progress import task
from ...rerank.confidence import UNRELATED
from ...rerank.degree import Change
from ...rerank.profiles import profiles
from ..groups import TextPair
from ..recoverer import Recoverer


@dataclass(frozen=True)
class Survey:
    """An entry in each for each row."""

    changes: np.ndarray  # the measures of `Change`
    queries: np.ndarray
    intents: np.ndarray  # the probability of each family
    checksums: np.ndarray  # to pick rows by their texts, so that shuffling changes nothing
    near_copies: np.ndarray  # a checksum that is the same for near copies
    originals: np.ndarray  # a checksum of the original alone
    notes: list[str]  # why a row shows nothing, if it does not

    @classmethod
    def take(cls, pairs: Iterable[TextPair], count: int, recoverer: Recoverer) -> "Survey":
        changes = np.zeros((count, len(Change._fields)), np.float32)
        queries, intents = (np.zeros((count, n), np.float16) for n in (AXES, len(FAMILIES)))
        checksums, notes = np.zeros((count, 3), np.int64), []
        with task("Reading pairs", count) as advance:
            for row, (seen, embedded) in enumerate(recoverer.observe(pairs)):
                is_unrelated = embedded is not None and embedded.unrelated > UNRELATED
                notes.append(seen.pair.problem or "unrelated" * is_unrelated)
                if embedded:
                    changes[row], queries[row] = seen.change, embedded.query
                    intents[row], pair = seen.intents[FAMILIES], seen.pair
                    original = zlib.crc32(pair.original.encode())
                    checksums[row] = pair.checksum, pair.change_checksum, original
                advance(1)
        whole, near_copies, originals = checksums.T
        return cls(changes, queries, intents, whole, near_copies, originals, notes)

    @property
    def usable(self) -> np.ndarray:
        """The numbers of the rows that show something."""
        return np.flatnonzero([not note for note in self.notes])

    def profiles(self, rows: np.ndarray) -> np.ndarray:
        return profiles(self.changes[rows], self.queries[rows])

    def ordered(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(self.checksums[rows], kind="stable")]

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """The rows without the later ones of near copies, which are no more evidence."""
        return rows[np.sort(np.unique(self.near_copies[rows], return_index=True)[1])]
