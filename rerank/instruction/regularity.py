"""A regularity that pairs may share, and how many of them do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...index.pair import Pair
from ...index.text.words import words
from ..degree import Change, measure_change
from ..evidence.checks import Edits

MOSTLY = 0.74  # of the pairs that could show a regularity, at least this share must show it
# At least this share of all pairs must show it too. Among many pairs, some rare word is always
# dropped by chance.
_FEWEST = 0.25
_FEWEST_PAIRS = 3  # with two, plain polishing too often seems to follow a rule
_MOST_TRIED = 30  # the most originals that are tested for having it already


@dataclass(frozen=True)
class Observed:
    """A pair with its intents, and the measures of it that rules read."""

    pair: Pair
    intents: np.ndarray  # (intents + 1,): each intent's probability

    @cached_property
    def edits(self) -> Edits:
        return Edits.from_pair(self.pair)

    @cached_property
    def change(self) -> Change:
        return measure_change(self.pair)

    @cached_property
    def unchanged(self) -> "Observed":
        """The original paired with itself, to test what was true before any rewriting."""
        return Observed(Pair(self.pair.original, self.pair.original), self.intents)


@dataclass(frozen=True)
class Regularity:
    """Something that an instruction may have asked for, with a test of whether a pair shows it."""

    wording: str  # a clause of an instruction, with {} for "this text"
    holds: Callable[[Observed], bool | None]  # None where a pair cannot show it
    kind: str  # its sort of rule. The prior is learned for each kind, and for each of its rules.
    rule: str = ""  # the rule's name if its wording varies; otherwise the wording is the name
    topic: str = ""  # any label; an instruction has at most one part on each topic
    implied_by: str = ""  # comma-separated topics; it is left out if one of them is stated
    text: tuple[str, ...] = ()  # the literal text that it adds to a rewrite
    is_vague: bool = False  # whether every rewrite does this, as with "improve"
    signals: dict[str, float] = field(default_factory=dict)  # further measures, for the prior


@dataclass(frozen=True)
class Tried:
    """A regularity, with the numbers of a group's pairs that show it and that contradict it."""

    part: Regularity
    yes: int
    no: int
    before: float  # the share of the originals of which it was true already

    @classmethod
    def count(cls, part: Regularity, pairs: Sequence[Observed]) -> "Tried | None":
        """Count the pairs that show a regularity.

        Returns None if too few of them do, or if it was already true of most originals.
        """
        verdicts = [verdict for verdict in map(part.holds, pairs) if verdict is not None]
        yes, no = sum(verdicts), len(verdicts) - sum(verdicts)
        fewest = max(min(_FEWEST_PAIRS, len(pairs)), _FEWEST * len(pairs))
        if yes < fewest or yes < MOSTLY * len(verdicts):
            return None
        wanted = [" ".join(words(text)) for text in part.text if words(text)]

        def was_true(seen: Observed) -> bool:
            original = f" {' '.join(seen.pair.words[0])} " if wanted else ""
            has_text = share([f" {text} " in original for text in wanted]) > 0.5
            return has_text or bool(part.holds(seen.unchanged))

        before = share(list(map(was_true, pairs[:_MOST_TRIED])))
        return cls(part, yes, no, before) if before < MOSTLY else None


Found = tuple[Regularity, float]  # a regularity, and the probability that it was asked for


def share(verdicts: Sequence[bool]) -> float:
    return sum(verdicts) / max(len(verdicts), 1)


def listed(items: Sequence[str], link: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {link} {last}" if first else last
