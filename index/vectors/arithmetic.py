"""Small operations on vectors and scores."""

import numpy as np

PADDING = -1  # fills a row of ids to its full width


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Euclidean norms, from shape (..., width) to (..., 1). They are never quite zero."""
    return np.sqrt(np.vecdot(vectors, vectors)[..., None]) + 1e-12


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length one along the last axis. Zero stays zero."""
    return vectors / lengths(vectors)


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores along the last axis, best first.

    `scores` is (..., items), and the result is (..., count), or shorter if there are fewer items.
    Scores are compared as float32, and ties go to the earlier position.
    """
    # Each score and its position become one integer, since a plain sort is several times as fast
    # as a stable argsort. Flipping a negative float's other bits makes all bits sort as floats do.
    bits = (np.float32(0) - scores.astype(np.float32, copy=False)).view(np.int32)
    keys = (bits ^ bits >> 31 & 0x7FFFFFFF).astype(np.int64) << 32 | np.arange(scores.shape[-1])
    keys.sort()
    return keys[..., :count] & 0xFFFFFFFF


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """The log of the softmax along the last axis, in the shape of `scores`."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def by_row(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`, taken a row at a time so that rounding does not depend on the batch.

    `rows` is (rows, n). `matrix` is (n, m), or (rows, n, m) with one for each row. The result is
    (rows, m).
    """
    return (rows[:, None] @ matrix)[:, 0]


def dots(several: np.ndarray, one: np.ndarray) -> np.ndarray:
    """From shapes (rows, count, width) and (rows, width), the dot products: (rows, count)."""
    return (several @ one[..., None])[..., 0]


def by_intent(values: np.ndarray, asks: np.ndarray) -> np.ndarray:
    """Look up each row's `values` (rows, intents) at the ids `asks` (rows, candidates, slots).

    The result is (rows, slots, candidates), since NumPy is slow to reduce a short last axis.
    """
    offsets = np.arange(0, values.size, values.shape[1])[:, None, None]
    return values.take(np.add(asks.mT, offsets, order="C"))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # this form cannot overflow


def logit(probability: np.ndarray | float) -> np.ndarray:
    """The log-odds of each probability, smoothed to stay finite at 0 and at 1."""
    return np.log((probability + 0.005) / (1.005 - probability))
