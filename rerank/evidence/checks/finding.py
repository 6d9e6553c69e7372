"""What a check reads, and what it returns."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from ..alignment import Alignment
from ..swaps import Swap, Swaps, swaps
from ..word_classes import by_class


class Finding(NamedTuple):
    strength: float  # up to 1 if the pair shows the intent, -1 if it disproves it
    evidence: str = ""  # for a person to read
    wording: str = ""  # a prompt more exact than the intent's own wording, with {} for "this text"


UNKNOWN, DISPROVED = Finding(0), Finding(-1)


class Edits(Alignment):
    """An alignment with its small edits sorted into kinds."""

    @cached_property
    def swaps(self) -> Swaps:
        return swaps(self)

    @cached_property
    def classes(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The removed tokens and the added tokens, each grouped by word class."""
        return by_class(self.gone), by_class(self.came)

    @cached_property
    def _count(self) -> int:
        return sum(map(len, self.swaps.values()))

    def of_kinds(self, *kinds: str) -> list[Swap]:
        return [swap for kind in kinds for swap in self.swaps[kind]]

    def share(self, count: int) -> float:
        """`count` as a share of all the swaps, capped at 1."""
        return min(count / max(self._count, 1), 1)


def proves(holds: bool, evidence: str, wording: str = "") -> Finding:
    """A finding of full strength if `holds`, and otherwise DISPROVED."""
    return Finding(1, evidence, wording) if holds else DISPROVED


def examples(found: Iterable[str | Swap]) -> str:
    distinct = list(dict.fromkeys(found))
    return ", ".join(map(str, distinct[:2])) + (", …" if len(distinct) > 2 else "")


def among(tokens: Counter[str], kind: frozenset[str]) -> list[str]:
    """The tokens that are in the set `kind`, each in quotation marks."""
    return ['"I"' if t == "i" else f'"{t}"' for t in filter(kind.__contains__, tokens)]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
