"""Groups of near-identical vectors."""

import numpy as np

from ..devices import Device
from .faiss_index import FaissIndex

_BLOCK = 4096


def representatives(
    vectors: np.ndarray, threshold: float, apart: np.ndarray, device: Device
) -> np.ndarray:
    """For each unit vector, the row that represents it: its own, or that of an earlier one near it.

    `vectors` is (rows, width); `apart` and the result are (rows,). `threshold` is a cosine.

    A vector is compared only with those that were kept. So a group of any size keeps exactly one,
    and a chain of small steps never joins two far ends. Vectors marked `apart` join no group.
    """
    owner = np.arange(len(vectors))
    kept = np.zeros(0, np.int64)
    index = FaissIndex.build(vectors[:0])
    index.move(device)
    for block in np.array_split(np.flatnonzero(~apart), len(vectors) // _BLOCK + 1):
        if len(kept) and len(block):
            nearest = kept[index.nearest(vectors[block])]
            close = np.vecdot(vectors[block], vectors[nearest]) >= threshold - 1e-6
            owner[block[close]] = nearest[close]
            block = block[~close]
        within = vectors[block] @ vectors[block].T >= threshold - 1e-6
        for position, row in enumerate(block):
            if owner[row] == row:
                later = block[position + 1 :][within[position, position + 1 :]]
                owner[later[owner[later] == later]] = row
        fresh = block[owner[block] == block]
        index.add(vectors[fresh])
        kept = np.concatenate([kept, fresh])
    return owner
