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

SAMPLE = 200  # the most pairs that a group's answer is based on; more would change no answer


class Group:
    """Pairs that share a prompt, and what the pipeline has found out about them so far."""

    sample: list[Pair]  # the pairs to embed; their texts alone decide which, and in what order
    texts: tuple[str, str]  # the pair that stands for the group, as given; a usable one if any is
    pair: Pair  # that pair after `Pair.read`
    answer: Answer  # the reranker's answer, once the pipeline has run

    def __init__(self, pairs: Iterable[TextPair], hint: str | None = None) -> None:
        self._given = list(map(_two_texts, pairs))
        if not self._given:
            raise InputError("The group is empty. Give at least one pair.")
        # A missing hint may be a float, since pandas writes NaN for it.
        self.hint = normalize(hint)[:400] if isinstance(hint, str) else ""
        self.left_out: dict[int, str] = {}  # why each unusable pair is so, by its given position
        self.kept: list[int] = []  # the usable pairs' positions in the sample
        self.cut_off = False  # whether the kept pairs include replies that were cut off
        self.instruction: Instruction | None = None
        self._positions: dict[int, list[int]] = {}  # each pair's given positions, by its checksum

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
        """Yield each pair that has no problem, as given and as read, and note the others.

        A repeated pair adds no evidence, so it is yielded once.
        """
        for position, texts in enumerate(self._given):
            if (pair := Pair.read(*texts)).problem:
                self.left_out[position] = pair.problem
                continue
            copies = self._positions.setdefault(pair.checksum, [])
            copies.append(position)
            if len(copies) == 1:
                yield texts, pair

    def sift(self, statuses: Sequence[str], intents: np.ndarray) -> None:
        """Sort the sample into `kept` and `left_out`, by the status of each pair's reply.

        Replies that were cut off are kept if they are at least as many as the whole ones.
        `statuses` has an entry for each pair of the sample, and `intents` is (pairs, intents).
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
    """Up to SAMPLE pairs, picked by checksum, without near copies, which add no evidence."""
    sample = nsmallest(SAMPLE, pairs, key=lambda item: item[1].checksum)
    return list({item[1].change_checksum: item for item in sample}.values())


def _two_texts(pair: TextPair) -> tuple[str, str]:
    texts = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | dict) else ()
    if len(texts) != 2 or not all(isinstance(text, str) or is_missing(text) for text in texts):
        raise InputError(f"A pair is two strings, (original, rewritten), not {pair!r:.60}.")
    original, rewritten = (encodable(text) if isinstance(text, str) else "" for text in texts)
    return original, rewritten
