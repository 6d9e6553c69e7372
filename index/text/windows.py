"""Overlapping windows, for a text that is too long to be read at once."""

from collections.abc import Iterator

_LONGEST_WORD = 30  # characters; a longer run without a space may be cut in its middle


def windows(length: int, size: int, overlap: int) -> Iterator[tuple[int, int]]:
    """Yield (start, end) for one or more windows that cover `length` tokens or characters."""
    for first in range(0, max(length - overlap, 1), size - overlap):
        yield first, first + size


def word_start(text: str, offset: int) -> int:
    return text.rfind(" ", max(offset - _LONGEST_WORD, 0), offset) + 1 or offset


def word_end(text: str, offset: int) -> int:
    return max(text.find(" ", offset, offset + _LONGEST_WORD), offset)
