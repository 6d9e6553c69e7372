"""The pipeline's unit of work: pairs that share a prompt. Most groups are a single pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from ..index.batches import batches
from ..index.errors import InputError
from ..index.text.pair import CUT_OFF, Pair, normalize
from ..index.text.words import encodable
from ..rerank.answer import Answer
from ..rerank.fusion import Belief, merge
from ..rerank.instruction.assemble import Instruction
from ..rerank.instruction.regularity import Observed
from .options import BATCH

TextPair = tuple[str | None, str | None]

SAMPLE = 200  # pairs of a larger group that decide for it; more would change no answer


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
        self.instruction: Instruction | None = None
        self.belief: Belief | None = None  # stays None if no pair shows anything
        self.cut_off = False  # whether the belief rests on replies that were cut off
        self._positions: dict[int, list[int]] = {}  # by a pair's checksum
        self._added: list[tuple[Pair, str, Belief]] = []

    def __len__(self) -> int:
        return len(self._given)

    def read(self) -> Iterator[tuple["Group", Pair]]:
        """The pairs that may show something, picked and ordered by their texts alone."""
        sample = nsmallest(SAMPLE, self._usable(), key=lambda item: item[1].checksum)
        if len(sample) > 1:  # a near copy is no more evidence either
            sample = list({item[1].change_checksum: item for item in sample}.values())
        self._texts = {pair.checksum: texts for texts, pair in sample}
        self.texts, self.pair = (
            sample[0] if sample else (min(self._given), Pair.read(*min(self._given)))
        )
        return ((self, pair) for _, pair in sample)

    def _usable(self) -> Iterator[tuple[tuple[str, str], Pair]]:
        """A pair that is repeated is no more evidence, so it comes once."""
        for position, texts in enumerate(self._given):
            if (pair := Pair.read(*texts)).problem:
                self.left_out[position] = pair.problem
                continue
            copies = self._positions.setdefault(pair.checksum, [])
            copies.append(position)
            if len(copies) == 1:
                yield texts, pair

    def add(self, pair: Pair, status: str, by_bank: Sequence[Belief]) -> None:
        """`status` is the encoder's verdict on the reply, and is empty for a whole rewrite."""
        self._added.append((pair, status, replace(merge(by_bank), pairs=1)))
        if len(self._added) == len(self._texts):
            self._pool()

    def _pool(self) -> None:
        """Leave out the replies that failed. Those that were cut off count if they are half."""
        statuses = [status for _, status, _ in self._added]
        self.cut_off = statuses.count(CUT_OFF) >= max(statuses.count(""), 1)
        kept = []
        for pair, status, belief in self._added:
            if status in ("", CUT_OFF if self.cut_off else ""):
                kept.append((pair, belief))
            else:
                self.left_out |= dict.fromkeys(self._positions[pair.checksum], status)
        self.left_out, self._added = dict(sorted(self.left_out.items())), []
        self.observed = [Observed(pair, belief.intents) for pair, belief in kept]
        if kept:
            self.belief = merge([belief for _, belief in kept])
            self.texts, self.pair = self._texts[kept[0][0].checksum], kept[0][0]
        else:
            self.pair = replace(self.pair, problem=statuses[0])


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
