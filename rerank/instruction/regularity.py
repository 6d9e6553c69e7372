"""A regularity that pairs may share, and how many of them do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...index.pair import Pair
from ...index.text.words import words
from ..degree import Change, measure_change
from ..evidence.checks import Edits

MOSTLY = 0.74  # the share of the pairs that could show a part, and must
_FEWEST = 0.25  # of all pairs; among many, some rare word always happens to go
_MOST_TRIED = 30  # originals


@dataclass(frozen=True)
class Observed:
    pair: Pair
    intents: np.ndarray  # each one's probability

    @cached_property
    def edits(self) -> Edits:
        return Edits.from_pair(self.pair)

    @cached_property
    def change(self) -> Change:
        return measure_change(self.pair)

    @cached_property
    def unchanged(self) -> "Observed":
        """The original beside itself, to see what was true before any rewriting."""
        return Observed(Pair(self.pair.original, self.pair.original), self.intents)


@dataclass(frozen=True)
class Regularity:
    wording: str  # a clause of an instruction, with {} for "this text"
    holds: Callable[[Observed], bool | None]  # None where a pair cannot show it
    kind: str  # its sort of rule. The prior is learned for each kind, and for each of its rules.
    rule: str = ""  # a name, where the wording has blanks; otherwise the wording is its name
    topic: str = ""  # an instruction takes one part of a topic
    implied_by: str = ""  # the topics that make it go without saying, parted by commas
    text: tuple[str, ...] = ()  # what it puts in, word for word
    is_vague: bool = False  # whether every rewrite does this, as with "improve"
    signals: dict[str, float] = field(default_factory=dict)  # further measures, for the prior


@dataclass(frozen=True)
class Tried:
    """A regularity, counted on a group's pairs."""

    part: Regularity
    yes: int
    no: int
    before: float  # the share of the originals of which it was true already

    @classmethod
    def count(cls, part: Regularity, pairs: Sequence[Observed]) -> "Tried | None":
        """None, unless most of the pairs that could show it do, and most originals did not."""
        verdicts = [verdict for verdict in map(part.holds, pairs) if verdict is not None]
        yes, no = sum(verdicts), len(verdicts) - sum(verdicts)
        if yes < max(2, _FEWEST * len(pairs)) or yes < MOSTLY * len(verdicts):
            return None
        wanted = [" ".join(words(text)) for text in part.text if words(text)]

        def was_true(seen: Observed) -> bool:
            original = f" {' '.join(seen.pair.words[0])} " if wanted else ""
            has_text = share([f" {text} " in original for text in wanted]) > 0.5
            return has_text or bool(part.holds(seen.unchanged))

        before = share(list(map(was_true, pairs[:_MOST_TRIED])))
        return cls(part, yes, no, before) if before < MOSTLY else None


Found = tuple[Regularity, float]  # with the probability that it was asked for


def share(verdicts: Sequence[bool]) -> float:
    return sum(verdicts) / max(len(verdicts), 1)


def listed(items: Sequence[str], link: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {link} {last}" if first else last
