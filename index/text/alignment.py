"""The one alignment of a pair's texts, which the checks and the evidence both read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

from rapidfuzz.distance import Indel

from .language import ENGLISH
from .pair import Pair
from .side import Side
from .words import is_plain

_MOST_CELLS = 16_000_000  # of one exact alignment; longer texts are aligned in parts
_ANCHOR = 4  # tokens


class Edit(NamedTuple):
    """A stretch of the original's tokens, and the stretch of the rewrite's that took its place."""

    old: slice
    new: slice


class Alignment:
    """Each part is worked out when it is first read, since most checks need only a few."""

    def __init__(self, original: str, rewritten: str) -> None:
        self.old, self.new = Side(original), Side(rewritten)

    @classmethod
    def from_pair(cls, pair: Pair) -> Self:
        aligned = cls(pair.original, pair.rewritten)
        for side, words in zip((aligned.old, aligned.new), pair.words, strict=True):
            if is_plain(side.text):  # in any other text, those words may include emoji
                side.words = words
        return aligned

    @cached_property
    def edits(self) -> list[Edit]:
        return list(_edits(self.old.tokens, self.new.tokens, 0, 0))

    @cached_property
    def gone(self) -> Counter[str]:
        """A token that only moved is in an edit, but has neither gone nor come."""
        return _surplus(self.old.counts, self.new.counts)

    @cached_property
    def came(self) -> Counter[str]:
        return _surplus(self.new.counts, self.old.counts)

    @cached_property
    def moved(self) -> int:
        return sum(edit.old.stop - edit.old.start for edit in self.edits) - self.gone.total()

    @cached_property
    def kept(self) -> float:
        """The share of the original's tokens that the rewrite has."""
        return 1 - self.gone.total() / max(len(self.old.tokens), 1)

    @cached_property
    def fresh(self) -> float:
        """The share of the rewrite's tokens that the original lacks."""
        return self.came.total() / max(len(self.new.tokens), 1)

    @property
    def same_words(self) -> bool:
        return self.old.words == self.new.words

    @cached_property
    def in_english(self) -> bool:
        return all(side.languages.get(ENGLISH, 0) > 0.3 for side in (self.old, self.new))

    def gain(self, kind: frozenset[str]) -> int:
        return self.new.count(kind) - self.old.count(kind)

    def unedited(self) -> Iterator[Edit]:
        """The stretches between the edits, whose tokens differ in letter case at most."""
        old = new = 0
        end = Edit(slice(len(self.old.tokens), 0), slice(len(self.new.tokens), 0))
        for edit in [*self.edits, end]:
            yield Edit(slice(old, edit.old.start), slice(new, edit.new.start))
            old, new = edit.old.stop, edit.new.stop


def _surplus(ours: Counter[str], theirs: Counter[str]) -> Counter[str]:
    """`ours - theirs`, in a third of the time."""
    surplus = ours.copy()
    for token in ours.keys() & theirs.keys():
        if (more := ours[token] - theirs[token]) > 0:
            surplus[token] = more
        else:
            surplus.pop(token)
    return surplus


def _edits(old: list[str], new: list[str], i: int, j: int) -> Iterable[Edit]:
    """`i` and `j` are where the two lists stand in their texts."""
    if len(old) * len(new) > _MOST_CELLS:
        a, b = _middle(old, new)
        return [*_edits(old[:a], new[:b], i, j), *_edits(old[a:], new[b:], i + a, j + b)]
    numbers: dict[str, int] = {}  # rapidfuzz would compare hashes
    fresh = count()
    first, second = (list(map(numbers.setdefault, side, fresh)) for side in (old, new))
    edits, a, b = [], 0, 0
    for block in Indel.editops(first, second).as_matching_blocks():
        if (block.a, block.b) != (a, b):
            edits.append(Edit(slice(i + a, i + block.a), slice(j + b, j + block.b)))
        a, b = block.a + block.size, block.b + block.size
    return edits


def _middle(old: list[str], new: list[str]) -> tuple[int, int]:
    """Where to cut both: at a run of tokens that each has once, or else in half."""

    def runs(tokens: list[str]) -> dict[tuple[str, ...], int]:
        found = list(zip(*(tokens[step:] for step in range(_ANCHOR)), strict=False))
        counts = Counter(found)
        return {run: at for at, run in enumerate(found) if counts[run] == 1}

    ours, theirs = runs(old), runs(new)
    central = [run for run in ours if run in theirs and 0.2 < ours[run] / len(old) < 0.8]
    if not central:
        return len(old) // 2, len(new) // 2
    # The median shift is that of the text around the anchors, not of a sentence that moved.
    run = sorted(central, key=lambda run: theirs[run] - ours[run])[len(central) // 2]
    return ours[run], theirs[run]
