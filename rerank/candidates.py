"""The prompts that one answer is chosen from."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..index.bank.prompt_index import Origin, PromptIndex, Requests
from ..index.encoder.weights import prompt_space
from ..index.intents.asked import Asked, asked
from ..index.intents.table import NO_INTENT
from ..index.vectors.arithmetic import top


class Source(IntEnum):
    OWN, STARTER, TIED = Origin.OWN, Origin.STARTER, Origin.TIED  # fetched from a bank
    STORED = 3  # the bank holds this very pair under it
    INTENTS = 4  # in our own plain wording
    CHECK = 5  # the same, with specifics that a check read off the pair
    TITLE = 6  # what the rewrite's title calls it
    STATED = 7  # the reply's wrapping states it


class Candidates(NamedTuple):
    """An entry in each for each candidate."""

    prompts: np.ndarray  # of strings
    vectors: np.ndarray
    keys: np.ndarray
    asks: np.ndarray  # this and the next three are as in `Requests`
    details: np.ndarray
    names_kind: np.ndarray
    stems: np.ndarray
    probabilities: np.ndarray  # of being the true prompt, among a bank's; zero for any other
    support: np.ndarray  # the similarity of its nearest known pair
    sources: np.ndarray

    @classmethod
    def from_bank(cls, prompts: PromptIndex, ids: np.ndarray) -> "Candidates":
        vectors, keys = (array[ids].astype(np.float32) for array in (prompts.vectors, prompts.keys))
        found = cls._unranked(prompts.texts.take(ids), vectors, keys, prompts.requests.take(ids))
        return found._replace(sources=prompts.origins[ids])

    @classmethod
    def from_texts(
        cls, texts: Sequence[str], vectors: np.ndarray, read: Sequence[Asked] = ()
    ) -> "Candidates":
        """`read` is what the texts ask for, where that is known without reading them."""
        requests = Requests.from_prompts(texts, read or list(map(_asked, texts)))
        return cls._unranked(texts, vectors, prompt_space().keys(vectors), requests)

    @classmethod
    def _unranked(
        cls, texts: Sequence[str], vectors: np.ndarray, keys: np.ndarray, requests: Requests
    ) -> "Candidates":
        zeros, sources = np.zeros(len(texts), np.float32), np.full(len(texts), Source.OWN)
        columns = requests.asks, requests.details, requests.names_kind, requests.stems
        return cls(np.array(texts, object), vectors, keys, *columns, zeros, zeros, sources)

    @classmethod
    def joined(cls, parts: Iterable["Candidates"]) -> "Candidates":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def stored(self) -> np.ndarray:
        return self.sources == Source.STORED

    @property
    def only_intents(self) -> np.ndarray:
        """Marks the starter prompts that say no more than their intents do."""
        has_no_details = self.details == self.names_kind
        return (self.sources == Source.STARTER) & has_no_details & (self.asks[:, 0] != NO_INTENT)

    def likeliest(self, count: int) -> list[str]:
        return self.prompts[top(self.probabilities, count)].tolist()

    def take(self, positions: np.ndarray) -> "Candidates":
        return Candidates(*(column[positions] for column in self))


_asked = lru_cache(maxsize=1 << 10)(asked)
