"""An inverted index in three arrays. It spares answering the import of SciPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Postings:
    starts: np.ndarray  # by key: where its entries begin
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, keys: Sequence[np.ndarray], weights: Sequence[np.ndarray], size: int) -> "Postings":
        """Index sparse rows, given each row's keys, all below `size`, and their weights."""
        flat = np.concatenate(keys)
        order = np.argsort(flat, kind="stable")
        rows = np.repeat(np.arange(len(keys), dtype=np.int32), [len(row) for row in keys])
        starts = np.concatenate([[0], np.cumsum(np.bincount(flat, minlength=size))])
        return cls(starts.astype(np.int32), rows[order], np.concatenate(weights)[order])

    def dot(self, keys: np.ndarray, weights: np.ndarray, rows: int) -> np.ndarray:
        """One sparse vector's dot product with every row."""
        starts = self.starts[keys]
        counts = self.starts[keys + 1] - starts
        shifts = starts - (np.cumsum(counts) - counts)
        positions = np.repeat(shifts, counts) + np.arange(counts.sum())
        products = self.weights[positions] * np.repeat(weights, counts)
        return np.bincount(self.rows[positions], products, rows).astype(np.float32)
