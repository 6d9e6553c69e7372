"""The prompts that a bank can answer with, and what is known about each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..encoder.weights import prompt_space
from ..intents.arrays import padded
from ..intents.asked import Asked
from ..intents.table import NO_INTENT
from ..text.hashing import BUCKETS, stem_rows
from ..text.keywords import keywords
from ..vectors.arithmetic import PADDING, lengths, unit
from ..vectors.faiss_index import FaissIndex
from ..vectors.postings import Postings
from ..vectors.string_array import StringArray

NO_PROMPT = PADDING
MOST_KEYWORDS = 8  # the most keywords that are kept, from the start of a prompt


class Origin(IntEnum):
    OWN = 0  # a user's prompt, which is given as an answer word for word
    STARTER = 1
    TIED = 2  # a starter prompt that speaks of its own pair's topic, and so fits no other text


@dataclass(frozen=True)
class Requests:
    """What some prompts ask for, read from their words. Each array has a row for each prompt."""

    asks: np.ndarray  # its intents, padded with NO_INTENT
    details: np.ndarray  # how many of its keywords no intent explains
    names_kind: np.ndarray  # whether it calls the text an email, a sentence or the like
    stems: np.ndarray  # (prompts, MOST_KEYWORDS): the buckets of its keywords, padded

    @classmethod
    def from_prompts(cls, texts: Sequence[str], read: Sequence[Asked]) -> "Requests":
        stems = stem_rows(list(map(keywords, texts)), MOST_KEYWORDS).astype(np.int32)
        return cls(
            padded([prompt.intents for prompt in read]),
            np.array([prompt.details for prompt in read], np.float32),
            np.array([prompt.names_kind for prompt in read], bool),
            stems,
        )

    @classmethod
    def stack(cls, parts: Sequence["Requests"]) -> "Requests":
        return cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))

    def take(self, rows: np.ndarray) -> "Requests":
        return Requests(*(column[rows] for column in self.columns))

    @property
    def columns(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of intents that each prompt asks for: (prompts,)."""
        return (self.asks != NO_INTENT).sum(axis=1, dtype=np.float32)


@dataclass(frozen=True, kw_only=True)
class PromptIndex:
    """A bank's prompts, with their vectors and the indexes that find them.

    A prompt's *id* is its row. Rows are sorted by text, so ties break the same way everywhere.
    """

    texts: StringArray
    vectors: np.ndarray  # (prompts, 768): the scorer's vectors, in half floats
    compact: np.ndarray  # (prompts, AXES + 1): those vectors, as `PromptSpace` shortens them
    keys: np.ndarray  # (prompts, AXES): what a pair's query is compared with
    priors: np.ndarray  # the log of how often each is asked for, up to a constant
    requests: Requests
    origins: np.ndarray  # each prompt's `Origin`
    rarities: np.ndarray  # the IDF of each of `requests.stems`, from 0 to 1
    mean: np.ndarray  # the mean prompt's vector
    centre: np.ndarray  # the mean prompt's compact vector
    distances: np.ndarray  # each compact vector's distance from `centre`
    medoid_id: int
    index: FaissIndex  # finds prompts by their keys
    by_stem: Postings  # finds prompts by the stems of their keywords

    @classmethod
    def build(
        cls,
        texts: list[str],
        vectors: np.ndarray,
        counts: np.ndarray,
        requests: Requests,
        origins: np.ndarray,
    ) -> "PromptIndex":
        """Index the prompts `texts`, given their scorer vectors, of shape (prompts, 768).

        `counts`, (prompts,), says how often each prompt is asked for, and must be above zero.
        """
        space = prompt_space()
        compact = space.compact(vectors)
        keys, stems = space.keys(compact), requests.stems
        is_word = stems != PADDING
        sharing = np.bincount(stems[is_word], minlength=BUCKETS)[stems].clip(1)
        rarities = (is_word * np.log1p(len(texts) / sharing) / np.log1p(len(texts))).astype("f4")
        # A frequent prompt counts for more in the mean, but not in proportion.
        mean = np.average(vectors, axis=0, weights=np.sqrt(counts)).astype(np.float32)
        [centre] = space.compact(mean[None])
        return cls(
            texts=StringArray.from_texts(texts),
            vectors=vectors.astype(np.float16),
            compact=compact,
            keys=keys,
            priors=np.log(counts).astype(np.float32),
            requests=requests,
            origins=origins.astype(np.int8),
            rarities=rarities,
            mean=mean,
            centre=centre,
            distances=np.maximum(lengths(compact - centre)[:, 0], 1e-3),
            medoid_id=int((vectors @ mean).argmax()),
            index=FaissIndex.build(keys),
            by_stem=Postings.build(stems, unit(rarities)),
        )

    @property
    def medoid(self) -> str:
        """The prompt nearest the mean."""
        return self.texts[self.medoid_id]

    def __len__(self) -> int:
        return len(self.vectors)
