"""Prompts as columns of arrays: a whole bank's, or those that each answer is chosen from."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..index.bank.prompt_index import Origin, PromptIndex, Requests
from ..index.encoder.weights import prompt_space
from ..index.intents.asked import MOST_INTENTS, Asked, asked
from ..index.intents.table import FAMILY, NO_INTENT, VAGUE
from ..index.vectors.arithmetic import PADDING, lengths

# A prompt's *terms* are its intents, their families and its keywords, each as an integer id. Zero
# marks an empty slot.
_TERM_KINDS = [0, MOST_INTENTS, 2 * MOST_INTENTS]  # where each of the three kinds starts in a row
_KEYWORD_TERMS = 1 << 9  # keywords are hashed into this many ids
_TERMS = 1 + 2 * NO_INTENT + _KEYWORD_TERMS
_INTENT_TERM = (np.arange(NO_INTENT + 1) + 1) % (NO_INTENT + 1)
_FAMILY_TERM = np.where(FAMILY == NO_INTENT, 0, 1 + NO_INTENT + FAMILY)
_IS_VAGUE = np.isin(np.arange(NO_INTENT + 1), VAGUE)
_IS_EARLIER = np.tri(MOST_INTENTS, k=-1, dtype=bool)


class Source(IntEnum):
    """Where a candidate came from."""

    OWN, STARTER, TIED = Origin.OWN, Origin.STARTER, Origin.TIED  # fetched from a bank
    STORED = 3  # the bank holds this very pair with this prompt
    INTENTS = 4  # the built-in plain wording of one or two intents
    CHECK = 5  # a plain wording with specifics that a check read off the pair
    TITLE = 6  # made from the rewrite's title
    STATED = 7  # stated in the reply's wrapping


class Candidates(NamedTuple):
    """Prompts and their properties, as parallel arrays.

    All arrays share their first axes: (prompts,) for a *table*, or (pairs, candidates).
    """

    prompts: np.ndarray  # of strings
    vectors: np.ndarray  # compact; see `PromptSpace`
    keys: np.ndarray
    asks: np.ndarray  # this and the stems are as in `Requests`
    stems: np.ndarray
    terms: np.ndarray
    traits: np.ndarray  # how much it asks for; see `_traits`
    sources: np.ndarray

    @classmethod
    def from_bank(cls, prompts: PromptIndex) -> "Candidates":
        texts = list(prompts.texts)
        return cls._build(texts, prompts.compact, prompts.keys, prompts.requests, prompts.origins)

    @classmethod
    def from_texts(
        cls,
        texts: Sequence[str],
        vectors: np.ndarray,
        read: Sequence[Asked] = (),
        sources: Sequence[Source] = (),
    ) -> "Candidates":
        """Build a table from prompts and their compact `vectors`, (prompts, width).

        `read` is what each text asks for. Without it, that is parsed from the texts.
        """
        requests = Requests.from_prompts(texts, read or list(map(cached_asked, texts)))
        origins = np.array(sources or [Source.OWN] * len(texts), np.int8)
        return cls._build(texts, vectors, prompt_space().keys(vectors), requests, origins)

    @classmethod
    def _build(
        cls,
        texts: Sequence[str],
        vectors: np.ndarray,
        keys: np.ndarray,
        requests: Requests,
        sources: np.ndarray,
    ) -> "Candidates":
        asks, stems = requests.asks, requests.stems
        families = _FAMILY_TERM[asks]
        is_repeated = ((families[:, :, None] == families[:, None]) & _IS_EARLIER).any(axis=2)
        keywords = (stems != PADDING) * (1 + 2 * NO_INTENT + stems % _KEYWORD_TERMS)
        terms = np.concatenate([_INTENT_TERM[asks], families * ~is_repeated, keywords], axis=1)
        traits = _traits(vectors, requests, terms)
        prompts, terms = np.array(texts, object), terms.astype(np.int16)
        return cls(prompts, vectors, keys, asks, stems, terms, traits, sources)

    @classmethod
    def joined(cls, parts: Iterable["Candidates"], axis: int = 0) -> "Candidates":
        return cls(*[np.concatenate(columns, axis) for columns in zip(*parts, strict=True)])

    def take(self, ids: np.ndarray) -> "Candidates":
        """The rows `ids` of a table. The result's first axes have the shape of `ids`."""
        return Candidates(*[column.take(ids, axis=0) for column in self])

    def select(self, index: tuple[np.ndarray | slice | None, ...]) -> "Candidates":
        """Apply the same NumPy index to every array."""
        return Candidates(*[column[index] for column in self])

    @property
    def term_roots(self) -> np.ndarray:
        """The square roots of a prompt's numbers of intents, families and keywords: (..., 3)."""
        return self.traits[..., :3]

    @property
    def distances(self) -> np.ndarray:
        """Each prompt's distance from the mean of all prompts. A vague prompt lies near it."""
        return self.traits[..., 3]

    @property
    def has_details(self) -> np.ndarray:
        """Whether each prompt has a keyword that none of its intents explains."""
        return self.traits[..., 4] > 0


def _traits(vectors: np.ndarray, requests: Requests, terms: np.ndarray) -> np.ndarray:
    """Features that say how specific each prompt is, of shape (prompts, traits).

    The properties of `Candidates` name the first five.
    """
    counts, first = np.add.reduceat(terms > 0, _TERM_KINDS, axis=1).T, requests.asks[:, 0]
    columns = [
        *np.sqrt(counts),
        lengths(vectors - prompt_space().centre)[:, 0],
        np.log1p(np.maximum(requests.details - requests.names_kind, 0)),
        requests.names_kind,
        counts[0] > 1,
        FAMILY[first] != first,
        _IS_VAGUE[first] & (counts[0] == 1),
    ]
    return np.array(columns, np.float32).T.copy()


def shared_terms(ours: Candidates, theirs: Candidates) -> np.ndarray:
    """How many terms of each kind two prompts have in common, of shape (pairs, 3, ours, theirs)."""
    pairs, count = theirs.prompts.shape
    offsets = _TERMS * np.arange(pairs)[:, None, None]
    has_term = np.zeros((pairs * _TERMS, count), np.uint8)
    has_term[offsets + theirs.terms, np.arange(count)[:, None]] = 1
    has_term[::_TERMS] = 0
    found = has_term.take(np.add(ours.terms.mT, offsets, order="C"), axis=0)
    counts = np.empty((pairs, 3, *found.shape[2:]), np.uint8)
    for kind, slots in enumerate(pairwise([*_TERM_KINDS, None])):
        np.add.reduce(found[:, slice(*slots)], axis=1, out=counts[:, kind])
    return counts


cached_asked = lru_cache(maxsize=1 << 10)(asked)
