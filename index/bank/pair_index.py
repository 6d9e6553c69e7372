"""The index of a bank's pairs, which finds those near a new pair, and exact copies of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from ..columns import ORIGINAL, REWRITTEN
from ..encoder.weights import AXES
from ..intents.arrays import are_kin
from ..vectors.arithmetic import PADDING
from ..vectors.faiss_index import FaissIndex
from ..vectors.string_array import StringArray
from .prompt_index import NO_PROMPT, PromptIndex

SNIPPET = 300  # characters of each text that are kept to be shown
_EXAMPLES = 3


@dataclass(frozen=True)
class KnownPair:
    original: str  # its first 300 characters
    rewritten: str
    prompt: str
    similarity: float


@dataclass(frozen=True, kw_only=True)
class KnownRows:
    """The parts of a training set that a `PairIndex` is built from, with a row for each pair."""

    prompt_ids: np.ndarray
    snippets: pl.DataFrame  # the start of the original and of the rewrite
    queries: np.ndarray  # (pairs, AXES)
    checksums: np.ndarray

    @classmethod
    def none(cls) -> "KnownRows":
        nothing, queries = np.zeros(0, np.int64), np.zeros((0, AXES), np.float32)
        return cls(
            prompt_ids=nothing,
            snippets=pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN), pl.String)),
            queries=queries,
            checksums=nothing,
        )

    def followed_by(self, other: "KnownRows") -> "KnownRows":
        return KnownRows(
            prompt_ids=np.append(self.prompt_ids, other.prompt_ids),
            snippets=pl.concat([self.snippets, other.snippets]),
            queries=np.vstack([self.queries, other.queries]),
            checksums=np.append(self.checksums, other.checksums),
        )


@dataclass(frozen=True, kw_only=True)
class PairIndex:
    """The searchable pairs of a bank: a row for each pair whose prompt can be an answer."""

    prompt_ids: np.ndarray  # (pairs + 1,): the last is NO_PROMPT, which a row of PADDING selects
    originals: StringArray
    rewrites: StringArray
    index: FaissIndex
    checksums: np.ndarray  # sorted, so not in the order of the rows; the last is a sentinel
    checksum_prompts: np.ndarray  # the prompt id for each of `checksums`
    counts: np.ndarray  # (prompts,): each prompt's number of pairs

    @classmethod
    def build(cls, known: KnownRows, prompts: int, exact: bool = False) -> "PairIndex":
        order = np.argsort(known.checksums, kind="stable")
        return cls(
            prompt_ids=np.append(known.prompt_ids, NO_PROMPT),
            originals=StringArray.from_texts(known.snippets.to_series(0)),
            rewrites=StringArray.from_texts(known.snippets.to_series(1)),
            index=FaissIndex.build(known.queries, exact),
            checksums=np.append(known.checksums[order], 2**63 - 1),
            checksum_prompts=np.append(known.prompt_ids[order], NO_PROMPT),
            counts=np.bincount(known.prompt_ids, minlength=prompts),
        )

    def stored_prompts(self, checksums: np.ndarray) -> np.ndarray:
        """The id of the prompt stored for each pair's checksum, or NO_PROMPT. Both are (pairs,)."""
        last = self.checksums.searchsorted(checksums, "right") - 1
        return np.where(self.checksums[last] == checksums, self.checksum_prompts[last], NO_PROMPT)


class Examples:
    """The known pairs that bear out an answer. They are looked up only if they are read."""

    def __init__(
        self,
        known: PairIndex,
        prompts: PromptIndex,
        near: tuple[np.ndarray, np.ndarray],
        prompt: str,
        asks: tuple[int, ...],
    ) -> None:
        """`near` has the rows of the new pair's nearest known pairs, and their cosines."""
        self._known, self._prompts, self._near = known, prompts, near
        self._prompt, self._asks = prompt, asks

    def __iter__(self) -> Iterator[KnownPair]:
        """Yield the nearest pairs with the answer's prompt, or an intent of the same family."""
        known, (rows, cosines) = self._known, self._near
        ids = known.prompt_ids[rows[rows != PADDING]]
        kin = are_kin(self._prompts.requests.asks[ids], np.array(self._asks, int)).tolist()
        near = zip(
            rows.tolist(), cosines.tolist(), self._prompts.texts.take(ids), kin, strict=False
        )
        found = (
            KnownPair(known.originals[row], known.rewrites[row], text, round(cosine, 3))
            for row, cosine, text, is_kin in near
            if is_kin or text == self._prompt
        )
        return islice(found, _EXAMPLES)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy or a pickle holds the pairs themselves, and not the bank."""
        return tuple, (list(self),)
