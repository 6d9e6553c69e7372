"""Measures of how each pair of a table changed. Clustering and comparing start from these."""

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
    """Measures of how each row's pair changed. Every field has an entry for each row.

    The methods take `rows` as a 1-D array of row numbers.
    """

    changes: np.ndarray  # (rows, measures): the fields of `Change`
    queries: np.ndarray  # (rows, AXES)
    intents: np.ndarray  # (rows, families): the probability of each intent family
    checksums: np.ndarray  # (rows,): used to pick rows, so that shuffling a table changes nothing
    near_copies: np.ndarray  # (rows,): a checksum that is the same for near copies
    originals: np.ndarray  # (rows,): a checksum of the original alone
    notes: list[str]  # why a row shows nothing; empty for a usable row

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
        """The rows' profiles, as (rows, measures + AXES)."""
        return profiles(self.changes[rows], self.queries[rows])

    def ordered(self, rows: np.ndarray) -> np.ndarray:
        """The rows sorted by checksum, an order that does not depend on the table's."""
        return rows[np.argsort(self.checksums[rows], kind="stable")]

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """The rows with only the first of each set of near copies, since copies add no evidence."""
        return rows[np.sort(np.unique(self.near_copies[rows], return_index=True)[1])]
