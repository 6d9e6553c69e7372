"""Sparse rows and an inverted index, in plain arrays. They spare answering the import of SciPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

PADDING = -1


@dataclass(frozen=True)
class Sparse:
    """An entry in each array for each value. What a row gives does not depend on the others."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Sparse"]) -> "Sparse":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def where(self, kept: np.ndarray) -> "Sparse":
        return Sparse(self.rows[kept], self.columns[kept], self.values[kept])

    def moved(self, rows: np.ndarray) -> "Sparse":
        """Each row to its entry in `rows`, or nowhere if that is negative."""
        moved = Sparse(rows[self.rows], self.columns, self.values)
        return moved.where(moved.rows >= 0)

    def transposed(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values)

    def summed(self) -> "Sparse":
        """With one entry for each cell, in order."""
        cells, inverse = np.unique(_cells(self.rows, self.columns), return_inverse=True)
        values = np.bincount(inverse, self.values).astype(np.float32)
        return Sparse(cells >> 32, cells & 0xFFFFFFFF, values)

    def squares(self, count: int = 0) -> np.ndarray:
        """Each row's squared length."""
        return np.bincount(self.rows, self.values**2, count).astype(np.float32)

    def scaled(self, by_row: np.ndarray) -> "Sparse":
        return Sparse(self.rows, self.columns, self.values * by_row[self.rows])

    def unit(self) -> "Sparse":
        return self.scaled(1 / np.sqrt(self.squares() + np.float32(1e-12)))

    def heaviest(self, count: int) -> "Sparse":
        """At most so many entries of each row."""
        order, ranks = self._ranked()
        return self.where(order[ranks < count])

    def best_columns(self, rows: int, count: int) -> np.ndarray:
        """Of each row's heaviest entries, padded."""
        order, ranks = self._ranked()
        best, columns = order[ranks < count], np.full((rows, count), PADDING)
        columns[self.rows[best], ranks[ranks < count]] = self.columns[best]
        return columns

    def at(self, columns: np.ndarray) -> np.ndarray:
        """The values in a row of columns for each row. The entries must be `summed`."""
        cells = np.append(_cells(self.rows, self.columns), 1 << 62)
        wanted = _cells(np.arange(len(columns))[:, None], columns)
        found = cells.searchsorted(wanted)
        return np.append(self.values, np.float32(0))[found] * (cells[found] == wanted)

    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The bits of a positive float sort as it does, so one key orders by row and by value."""
        bits = self.values.astype(np.float32, copy=False).view(np.int32)
        order = np.argsort(_cells(self.rows, -bits), kind="stable")
        rows = self.rows[order]
        return order, np.arange(len(rows)) - rows.searchsorted(rows)


def _cells(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (rows.astype(np.int64) << 32) + columns


@dataclass(frozen=True)
class Postings:
    """Sparse rows, found by their columns."""

    starts: np.ndarray  # by column: where its entries begin
    rows: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, entries: Sparse, width: int) -> "Postings":
        entries = entries.where(np.argsort(entries.columns, kind="stable"))
        starts = np.append(0, np.cumsum(np.bincount(entries.columns, minlength=width)))
        return cls(starts.astype(np.int32), entries.rows.astype(np.int32), entries.values)

    def products(self, queries: Sparse) -> Sparse:
        """The terms of each query's dot product with each row that shares a column with it."""
        starts = self.starts[queries.columns]
        counts = self.starts[queries.columns + 1] - starts
        positions = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        positions += np.arange(len(positions))
        values = self.values[positions] * np.repeat(queries.values, counts)
        return Sparse(np.repeat(queries.rows, counts), self.rows[positions], values)
