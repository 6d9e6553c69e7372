"""Dot products that are the same to the last bit, alone or in any batch.

BLAS and faiss add in an order that depends on the batch, and floats round differently in each
order. Whole numbers under 2**24 do not round in float32. Vectors no longer than one, scaled by
4,000 and rounded, keep every partial sum under that bound, at a cost of about 0.0001 a product.
"""

import numpy as np

GRID = 4000
PRODUCT = np.float32(GRID * GRID)


def snap(vectors: np.ndarray) -> np.ndarray:
    """Put vectors of length at most one, and at most 30,000 dimensions, on the grid."""
    return np.rint(vectors * np.float32(GRID)).astype(np.float32, copy=False)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors)[..., None]) + np.float32(1e-12)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length one along the last axis. Zero stays zero."""
    return vectors / lengths(vectors)


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first. Ties go to the earlier place."""
    places = np.arange(len(scores))
    if len(scores) > count:
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(-scores[places], kind="stable")][:count]


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())
