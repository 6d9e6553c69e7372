"""The pipeline's unit of work: pairs that share a prompt. Most groups are a single pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nsmallest

import numpy as np

from ..index.errors import InputError
from ..index.pair import CUT_OFF, Pair, is_missing, normalize
from ..index.text.words import encodable
from ..rerank.answer import Answer
from ..rerank.instruction.assemble import Instruction
from ..rerank.instruction.regularity import Observed

TextPair = tuple[str | None, str | None]

SAMPLE = 200  # pairs of a larger group that decide for it; more would change no answer


class Group:
    """Reads its pairs, and keeps what the pipeline finds out about them."""

    sample: list[Pair]  # those that may show something, picked and ordered by their texts alone
    texts: tuple[str, str]  # as given: a pair that shows something, or else the first
    pair: Pair  # the same, as read
    answer: Answer  # the reranker's, once the pipeline has run

    def __init__(self, pairs: Iterable[TextPair], hint: str | None = None) -> None:
        self._given = list(map(_two_texts, pairs))
        if not self._given:
            raise InputError("The group is empty. Give at least one pair.")
        self.hint = normalize(hint)[:400] if isinstance(hint, str) else ""  # pandas writes NaN
        self.left_out: dict[int, str] = {}  # by position: why a pair shows nothing
        self.kept: list[int] = []  # positions in the sample, of the pairs that do show something
        self.cut_off = False  # whether those include replies that were cut off
        self.instruction: Instruction | None = None
        self._positions: dict[int, list[int]] = {}  # by a pair's checksum

    def __len__(self) -> int:
        return len(self._given)

    def read(self) -> "Group":
        usable = self._usable()
        sample = list(usable) if len(self) == 1 else _sampled(usable)
        self._texts, self.sample = [texts for texts, _ in sample], [pair for _, pair in sample]
        self.texts, self.pair = (
            sample[0] if sample else (min(self._given), Pair.read(*min(self._given)))
        )
        return self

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

    def sift(self, statuses: Sequence[str], intents: np.ndarray) -> None:
        """Leave out the replies that failed. Those that were cut off count if they are half.

        The arguments have an entry for each pair of the sample.
        """
        self.cut_off, self._intents = statuses.count(CUT_OFF) >= max(statuses.count(""), 1), intents
        for at, status in enumerate(statuses):
            if self.counts(status):
                self.kept.append(at)
            else:
                self.left_out |= dict.fromkeys(self._positions[self.sample[at].checksum], status)
        self.left_out = dict(sorted(self.left_out.items()))
        if self.kept:
            self.texts, self.pair = self._texts[self.kept[0]], self.sample[self.kept[0]]
        elif statuses:
            self.pair = replace(self.pair, problem=statuses[0])

    def counts(self, problem: str) -> bool:
        """Whether a pair with this problem, or with none, is evidence in this group."""
        return not problem or (problem == CUT_OFF and self.cut_off)

    @cached_property
    def observed(self) -> list[Observed]:
        return [Observed(self.sample[at], self._intents[at]) for at in self.kept]


def _sampled(pairs: Iterable[tuple[tuple[str, str], Pair]]) -> list[tuple[tuple[str, str], Pair]]:
    """A near copy is no more evidence either."""
    sample = nsmallest(SAMPLE, pairs, key=lambda item: item[1].checksum)
    return list({item[1].change_checksum: item for item in sample}.values())


def _two_texts(pair: TextPair) -> tuple[str, str]:
    texts = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | dict) else ()
    if len(texts) != 2 or not all(isinstance(text, str) or is_missing(text) for text in texts):
        raise InputError(f"A pair is two strings, (original, rewritten), not {pair!r:.60}.")
    original, rewritten = (encodable(text) if isinstance(text, str) else "" for text in texts)
    return original, rewritten
