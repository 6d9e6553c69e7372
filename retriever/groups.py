"""The pipeline's unit of work: pairs that share a prompt. Most groups are a single pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from ..index.batches import batches
from ..index.errors import InputError
from ..index.text.pair import Pair, normalize
from ..index.text.words import encodable
from ..rerank.answer import Answer
from ..rerank.fusion import Belief, merge
from ..rerank.instruction.assemble import Instruction
from ..rerank.instruction.regularity import Observed
from .options import BATCH

TextPair = tuple[str | None, str | None]

SAMPLE = 200  # pairs of a larger group that decide for it; more would change no answer
_MERGED_AT = 64  # beliefs; keeps a group's memory small


class Group:
    """Reads its pairs, and collects what the banks believe about each."""

    texts: tuple[str, str]  # as given: a pair that shows something, or else the first
    pair: Pair  # the same, as read
    answer: Answer  # the reranker's, once the pipeline has run

    def __init__(self, pairs: Iterable[TextPair], hint: str | None = None) -> None:
        self._given = list(map(_two_texts, pairs))
        if not self._given:
            raise InputError("The group is empty. Give at least one pair.")
        self.hint = normalize(hint)[:400] if isinstance(hint, str) else ""  # pandas writes NaN
        self.left_out: dict[int, str] = {}  # by position: why a pair shows nothing
        self.observed: list[Observed] = []
        self.instruction: Instruction | None = None  # if the answer was worded as one
        self._beliefs: list[Belief] = []

    def __len__(self) -> int:
        return len(self._given)

    def read(self) -> Iterator[tuple["Group", Pair]]:
        """The pairs that show something, picked and ordered by their texts and not their places."""
        sample = nsmallest(SAMPLE, self._usable(), key=lambda item: item[1].checksum)
        if len(sample) > 1:  # a near copy is no more evidence either
            sample = list({item[1].change_checksum: item for item in sample}.values())
        self.texts, self.pair = (
            sample[0] if sample else (min(self._given), Pair.read(*min(self._given)))
        )
        return ((self, pair) for _, pair in sample)

    def _usable(self) -> Iterator[tuple[tuple[str, str], Pair]]:
        """A pair that is repeated is no more evidence, so it comes once."""
        seen = set()
        for position, texts in enumerate(self._given):
            if (pair := Pair.read(*texts)).problem:
                self.left_out[position] = pair.problem
            elif (checksum := pair.checksum) not in seen:
                seen.add(checksum)
                yield texts, pair

    def add(self, pair: Pair, by_bank: Sequence[Belief]) -> None:
        self._beliefs.append(replace(merge(by_bank), pairs=1))
        self.observed.append(Observed(pair, self._beliefs[-1].intents))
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
