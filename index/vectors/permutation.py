"""Permutation tests: whether two sets of rows differ, and where a sequence of rows changes.

The statistic is the largest effect size among the columns. So a column's p-value is the share of
permutations in which any column differs as much (Westfall and Young), and needs no correction.
"""

from typing import NamedTuple

import numpy as np

PERMUTATIONS, _SPLIT_PERMUTATIONS = 1_999, 399
_MOST_PERMUTED = 1_000  # rows; the statistic's spread by chance hardly changes with more
# A floor on the variance within the sets, as a share of the total, keeps effect sizes finite.
_ROUNDING = 1e-4
_LEAST_VARIANCE = 1e-3


class Effects(NamedTuple):
    """Each column's effect size and p-value, as arrays of shape (columns,)."""

    sizes: np.ndarray  # the second set's mean minus the first's, in standard deviations (Cohen's d)
    p_values: np.ndarray


def two_sets(rows: np.ndarray, is_second: np.ndarray, twins: np.ndarray, slack: float) -> Effects:
    """Test each column for a difference between two sets of rows.

    `rows` is (rows, columns), and `is_second` (rows,) marks the second set. `twins` is (count, 2):
    the positions of matched rows, one from each set. An effect counts only as far as its size
    exceeds `slack`.
    """
    random, rows = np.random.default_rng(0), rows.copy()
    single = np.setdiff1d(np.arange(len(rows)), twins)
    # Twins are compared with each other, so what they have in common drops out.
    rows[twins] -= rows[twins].mean(axis=1, keepdims=True)
    if len(single):
        rows[single] -= rows[single].mean(axis=0)
    labels = np.tile(is_second, (PERMUTATIONS + 1, 1))  # row 0 keeps the true labels
    labels[1:, single] = random.permuted(labels[1:, single], axis=1)
    labels[1:, twins] ^= random.random((PERMUTATIONS, len(twins), 1)) < 0.5
    sizes = _effect_sizes(
        labels.astype(np.float32) @ _standardized(rows), labels[0].sum(), len(rows)
    )
    return Effects(sizes[0], _p_values(np.abs(sizes[0]) - slack, np.abs(sizes[1:]).max(axis=1)))


class Split(NamedTuple):
    """A change point in a sequence of rows, with what is needed to test it."""

    at: int  # the first row after the change
    size: float  # the largest effect size there
    weight: float  # turns an effect size there into the statistic
    by_chance: np.ndarray  # the statistic in each permutation

    def p_value(self, slack: float) -> float:
        return float(_p_values(np.array([(self.size - slack) * self.weight]), self.by_chance)[0])


def best_split(rows: np.ndarray, least: int) -> Split:
    """The point in `rows` (rows, columns) where those before differ most from those after.

    Each side has at least `least` rows.
    """
    random, (sizes, weights) = np.random.default_rng(0), _splits(_standardized(rows), least)
    # The columns' summed log-likelihood locates the change, but only the largest effect tests it.
    best = int(np.log1p(np.square(sizes * weights) / len(rows)).sum(axis=1).argmax())
    some = _standardized(random.permutation(rows)[:_MOST_PERMUTED])
    shuffled = (_splits(random.permutation(some), least) for _ in range(_SPLIT_PERMUTATIONS))
    by_chance = np.array([np.multiply(*splits).max() for splits in shuffled])
    return Split(least + best, sizes[best].max(), weights[best, 0], by_chance)


def _splits(rows: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """Absolute effect sizes (cuts, columns) and weights (cuts, 1) for each cut of the rows.

    `rows` is (rows, columns), and standardized.
    """
    count = len(rows)
    before = np.arange(least, count - least + 1, dtype=np.float32)[:, None]
    sizes = _effect_sizes(rows.cumsum(axis=0)[least - 1 : count - least], before, count)
    return np.abs(sizes), np.sqrt(before * (count - before) / count)


def _standardized(rows: np.ndarray) -> np.ndarray:
    """A column that varies by no more than rounding does becomes zeros."""
    spreads = rows.std(axis=0)
    scales = (spreads > _ROUNDING) / np.maximum(spreads, _ROUNDING)
    return ((rows - rows.mean(axis=0)) * scales).astype(np.float32)


def _effect_sizes(sums: np.ndarray, inside: np.ndarray, count: int) -> np.ndarray:
    """Cohen's d between a set of `inside` rows and the rest of the `count` rows.

    `sums` (sets, columns) holds the standardized columns' sums over each set, and the result has
    its shape. `inside` is one number, or (sets, 1).
    """
    balance = inside * (count - inside) / count**2
    gaps = sums / (count * balance)
    return gaps / np.sqrt(np.maximum(1 - balance * gaps**2, _LEAST_VARIANCE))


def _p_values(observed: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """The p-value of each of `observed` (columns,), against `by_chance` (permutations,)."""
    as_large = (by_chance >= observed[:, None] * (1 - 1e-5)).sum(axis=1)
    return (as_large + 1) / (len(by_chance) + 1)
