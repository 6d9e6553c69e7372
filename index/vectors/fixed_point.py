"""Fixed-point vectors, whose dot products are the same to the last bit, alone or in any batch.

BLAS and faiss add in an order that depends on the batch, and floats round differently in each
order. Whole numbers under 2**24 do not round in float32. Vectors no longer than one, scaled by
4,000 and rounded, keep every partial sum under that bound. A dot product errs by about 0.0001.
"""

import numpy as np

SCALE = 4000
PRODUCT_SCALE = np.float32(SCALE * SCALE)


def to_fixed(vectors: np.ndarray) -> np.ndarray:
    """Scale and round vectors (..., width) to whole numbers, held as float32.

    They must have a length of at most one, and at most 30,000 dimensions.
    """
    return np.rint(vectors * np.float32(SCALE)).astype(np.float32, copy=False)
