"""Words as bucket numbers (feature hashing), so that no vocabulary has to be stored."""

import zlib
from collections.abc import Iterable

import numpy as np

from .words import stem

BUCKETS = 1 << 19


def buckets(found: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(zlib.crc32, map(str.encode, found)), np.int64) % BUCKETS


def stem_buckets(found: Iterable[str]) -> np.ndarray:
    return buckets(map(stem, found))
