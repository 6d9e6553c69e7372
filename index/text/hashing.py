"""Words as bucket numbers (feature hashing), so that no vocabulary has to be stored."""

import zlib
from collections.abc import Collection, Sequence
from itertools import chain, islice

import numpy as np

from ..vectors.arithmetic import PADDING
from .word_cache import WordTable
from .words import stems

BUCKETS = 1 << 19

_BUCKET_OF = WordTable(lambda new: [zlib.crc32(stem.encode()) % BUCKETS for stem in stems(new)])


def stem_buckets(found: Sequence[str]) -> np.ndarray:
    """The bucket of each word's stem, of shape (words,)."""
    return np.fromiter(_BUCKET_OF.look_up(found), np.int64, len(found))


def stem_rows(lists: Sequence[Collection[str]], width: int) -> np.ndarray:
    """The stem buckets of each list's first `width` words, padded to shape (lists, width)."""
    rows = np.full((len(lists), width), PADDING)
    first = list(chain.from_iterable(islice(found, width) for found in lists))
    rows[np.arange(width) < np.array(list(map(len, lists)))[:, None]] = stem_buckets(first)
    return rows
