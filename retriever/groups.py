"""The pipeline's unit of work: pairs that share a prompt. Most groups are a single pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..index.batches import batches
from ..index.errors import InputError
from ..index.text.pair import Pair, normalize
from ..index.text.words import encodable
from ..rerank.fusion import Belief, merge
from .options import BATCH

TextPair = tuple[str | None, str | None]

_MERGED_AT = 64  # beliefs; keeps a large group's memory flat


class Group:
    """Reads its pairs, and collects what the banks believe about each."""

    texts: tuple[str, str]  # as given: the first pair that shows something, or else the first
    pair: Pair  # the same, as read

    def __init__(self, pairs: Iterable[TextPair], hint: str | None = None) -> None:
        self._given = sorted(map(_two_texts, pairs))  # so that the order of the rows cannot matter
        if not self._given:
            raise InputError("The group is empty. Give at least one pair.")
        self.hint = normalize(hint)[:400] if isinstance(hint, str) else ""  # pandas writes NaN
        self._beliefs: list[Belief] = []

    def __len__(self) -> int:
        return len(self._given)

    def read(self) -> Iterator[tuple["Group", Pair]]:
        """Each pair that shows something."""
        for number, texts in enumerate(self._given):
            pair = Pair.read(*texts)
            if not number or (self.pair.problem and not pair.problem):
                self.texts, self.pair = texts, pair
            if not pair.problem:
                yield self, pair

    def add(self, by_bank: Sequence[Belief]) -> None:
        """One pair's beliefs."""
        self._beliefs.append(replace(merge(by_bank), pairs=1))
        if len(self._beliefs) == _MERGED_AT:
            self._beliefs = [merge(self._beliefs)]

    @property
    def belief(self) -> Belief | None:
        """None if no pair shows anything."""
        return merge(self._beliefs) if self._beliefs else None


class Batch(NamedTuple):
    """An entry in each for each pair."""

    groups: Sequence[Group]
    pairs: Sequence[Pair]


def read(groups: Iterable[Group]) -> Iterator[Batch]:
    for batch in batches(chain.from_iterable(map(Group.read, groups)), BATCH):
        yield Batch(*zip(*batch, strict=True))


def _two_texts(pair: TextPair) -> tuple[str, str]:
    texts = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | dict) else ()
    # NaN, which alone differs from itself, is how pandas writes a missing text.
    if len(texts) != 2 or not all(t is None or isinstance(t, str) or t != t for t in texts):
        raise InputError(f"A pair is two strings, (original, rewritten), not {pair!r:.60}.")
    original, rewritten = (encodable(text) if isinstance(text, str) else "" for text in texts)
    return original, rewritten
