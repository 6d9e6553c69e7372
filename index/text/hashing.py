"""Words as bucket numbers (feature hashing), so that no vocabulary has to be stored."""

import zlib
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from .words import stem

BUCKETS = 1 << 19


@lru_cache(maxsize=1 << 16)
def bucket(word: str) -> int:
    return zlib.crc32(word.encode()) % BUCKETS


@lru_cache(maxsize=1 << 16)
def _stem_bucket(word: str) -> int:
    return bucket(stem(word))


def stem_buckets(found: Collection[str]) -> np.ndarray:
    return np.fromiter(map(_stem_bucket, found), np.int32, len(found))
