"""Split texts into MiniLM's tokens, with each token's letter case and the line breaks before it.

No token crosses a space. So the tokenizer reads each distinct *chunk*, a run of characters between
two spaces, only once, and a text's tokens are put together from those of its chunks.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ..text.word_cache import WordTable

# A token's look is 3 times the line breaks before it (at most 2), plus 1 if it starts with a
# capital or 2 if it is all capitals.
LOOKS = 9

_FIELDS = 4  # the numbers kept for each token: its id, its case, and its word's start and end
_RECORD_BYTES = 4 * _FIELDS


class Tokens(NamedTuple):
    """The tokens of several texts, one after another. Each array has an entry for each token."""

    texts: np.ndarray  # the number of its text
    ids: np.ndarray
    looks: np.ndarray
    spans: np.ndarray  # (tokens, 2): the offsets of its whole word in its text


class Splitter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._chunks = tokenizer, WordTable(self._tokenize)

    def split(self, texts: Sequence[str]) -> Tokens:
        joined = " ".join(texts)
        records = self._chunks.look_up(joined.split(" "))
        fields = np.frombuffer(b"".join(records), np.int32).reshape(-1, _FIELDS)
        counts = np.fromiter(map(len, records), np.int64, len(records)) // _RECORD_BYTES
        codes = np.frombuffer(f" {joined}".encode("utf-32-le"), np.uint32)
        chunk_starts = (codes == ord(" ")).nonzero()[0].repeat(counts)
        text_starts = np.array([0, *(len(text) + 1 for text in texts)]).cumsum()
        firsts = chunk_starts.searchsorted(text_starts)
        owners = np.arange(len(texts)).repeat(firsts[1:] - firsts[:-1])

        # A line break belongs to the look of the next token, if that is in the same text.
        breaks = (codes[1:] == ord("\n")).nonzero()[0]
        following = (chunk_starts + fields[:, 2]).searchsorted(breaks)
        following = following[following < firsts[text_starts.searchsorted(breaks, "right")]]
        looks = 3 * np.minimum(np.bincount(following, minlength=len(fields)), 2) + fields[:, 1]
        spans = fields[:, 2:] + (chunk_starts - text_starts[owners])[:, None]
        return Tokens(owners, fields[:, 0].astype(np.int64), looks, spans)

    def _tokenize(self, chunks: list[str]) -> list[bytes]:
        """Tokenize each chunk, into bytes that hold _FIELDS int32 numbers for each token."""
        text = " ".join(chunks)
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        starts, ends = np.fromiter(chain.from_iterable(encoding.offsets), np.int64).reshape(-1, 2).T
        characters = np.frombuffer(f" {text}".encode("utf-32-le"), "<U1")
        # Entry i counts the capitals, or the small letters, among the text's first i characters.
        capitals, smalls = (
            marks(characters).cumsum() for marks in (np.strings.isupper, np.strings.islower)
        )
        before = capitals[starts]
        in_capitals = (capitals[ends] > before) & (smalls[ends] == smalls[starts])
        case = np.where(in_capitals & (ends - starts > 1), 2, capitals[starts + 1] - before)
        words = np.array(encoding.word_ids, np.int64)
        first, last = words.searchsorted(words), words.searchsorted(words, "right") - 1
        chunk_starts = (characters == " ").nonzero()[0]
        origins = chunk_starts[chunk_starts.searchsorted(starts, "right") - 1]
        columns = encoding.ids, case, starts[first] - origins, ends[last] - origins
        records = np.array(columns, np.int32).T.tobytes()
        bounds = (starts.searchsorted(chunk_starts) * _RECORD_BYTES).tolist()
        return [records[start:end] for start, end in pairwise([*bounds, len(records)])]
