"""Small operations on vectors and scores."""

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors)[..., None]) + 1e-12


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length one along the last axis. Zero stays zero."""
    return vectors / lengths(vectors)


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores, best first. Ties go to the earlier position."""
    positions = np.arange(len(scores))
    if len(scores) > count:
        positions = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return positions[np.argsort(-scores[positions], kind="stable")][:count]


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def by_row(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A product taken a row at a time, since one of whole batches rounds differently in each."""
    return (rows[:, None] @ matrix)[:, 0]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # this form cannot overflow


def logit(probability: np.ndarray | float) -> np.ndarray:
    """It stays finite at 0 and at 1."""
    return np.log((probability + 0.005) / (1.005 - probability))
