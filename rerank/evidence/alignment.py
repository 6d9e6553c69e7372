"""The one alignment of a pair's texts, which the checks and the evidence both read."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

from rapidfuzz.distance import Indel, Postfix, Prefix

from ...index.pair import Pair
from ...index.text.language import ENGLISH
from ...index.text.side import Side
from ...index.text.words import is_plain

_MOST_CELLS = 16_000_000  # in one exact alignment's matrix; longer texts are aligned in parts
_ANCHOR = 4  # the length, in tokens, of a shared run at which the texts may be cut into parts
# If one text is longer by this many tokens, an exact alignment could scatter the shorter text's
# tokens across it, so the texts are first cut at a shared run.
_LONG_CUT = 200


class Edit(NamedTuple):
    """A stretch of the original's tokens, and the stretch of the rewrite's that took its place."""

    old: slice
    new: slice


class Alignment:
    """A token-level diff of an original (`old`) and its rewrite (`new`).

    Each property is computed on first use, since most checks need only a few.
    """

    def __init__(self, original: str, rewritten: str) -> None:
        self.old, self.new = Side(original), Side(rewritten)

    @classmethod
    def from_pair(cls, pair: Pair) -> Self:
        aligned = cls(pair.original, pair.rewritten)
        for side, words in zip((aligned.old, aligned.new), pair.words, strict=True):
            # Reuse the pair's words only for plain text, since otherwise they may include emoji.
            if is_plain(side.text):
                side.words = words
        return aligned

    @cached_property
    def edits(self) -> list[Edit]:
        # Number the tokens, since rapidfuzz would compare strings by their hashes.
        numbers: dict[str, int] = {}
        fresh = count()
        old, new = (list(map(numbers.setdefault, s.tokens, fresh)) for s in (self.old, self.new))
        return _edits(old, new, 0, 0)

    @cached_property
    def gone(self) -> Counter[str]:
        """The tokens that the rewrite removed, with counts. A token that only moved is not here."""
        return _surplus(self.old.counts, self.new.counts)

    @cached_property
    def came(self) -> Counter[str]:
        """The tokens that the rewrite added, with counts. A token that only moved is not here."""
        return _surplus(self.new.counts, self.old.counts)

    @cached_property
    def moved(self) -> int:
        """The number of the original's tokens that are in an edit but were not removed."""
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
        """How many more tokens from the set `kind` the rewrite has than the original."""
        return self.new.count(kind) - self.old.count(kind)

    def unedited(self) -> Iterator[Edit]:
        """The stretches between the edits, whose tokens differ in letter case at most."""
        old = new = 0
        end = Edit(slice(len(self.old.tokens), 0), slice(len(self.new.tokens), 0))
        for edit in [*self.edits, end]:
            yield Edit(slice(old, edit.old.start), slice(new, edit.new.start))
            old, new = edit.old.stop, edit.new.stop


def _surplus(ours: Counter[str], theirs: Counter[str]) -> Counter[str]:
    """Compute `ours - theirs`, in a third of the time that Counter takes."""
    surplus = ours.copy()
    for token in ours.keys() & theirs.keys():
        if (more := ours[token] - theirs[token]) > 0:
            surplus[token] = more
        else:
            surplus.pop(token)
    return surplus


def _edits(old: list[int], new: list[int], i: int, j: int) -> list[Edit]:
    """The edits that turn `old` into `new`, which start at offsets `i` and `j` in their texts."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    old, new, i, j = old[start : len(old) - end], new[start : len(new) - end], i + start, j + start
    is_long = len(old) * len(new) > _MOST_CELLS
    cut = _anchor(old, new) if is_long or abs(len(old) - len(new)) > _LONG_CUT else None
    if cut or is_long:
        a, b = cut or (len(old) // 2, len(new) // 2)
        return _edits(old[:a], new[:b], i, j) + _edits(old[a:], new[b:], i + a, j + b)
    edits, a, b = [], 0, 0
    for block in Indel.editops(old, new).as_matching_blocks():
        if (block.a, block.b) != (a, b):
            edits.append(Edit(slice(i + a, i + block.a), slice(j + b, j + block.b)))
        a, b = block.a + block.size, block.b + block.size
    return edits


def _anchor(old: list[int], new: list[int]) -> tuple[int, int] | None:
    """Where to cut both lists: at a run of tokens that each has exactly once."""

    def runs(tokens: list[int]) -> dict[tuple[int, ...], int]:
        found = list(zip(*(tokens[step:] for step in range(_ANCHOR)), strict=False))
        counts = Counter(found)
        return {run: at for at, run in enumerate(found) if counts[run] == 1}

    theirs = runs(new)
    places = [(at, theirs[run]) for run, at in runs(old).items() if run in theirs]
    # Those in the middle half keep the two parts even. Their median shift is that of the text
    # around them, and not that of a sentence that moved.
    central = places[len(places) // 4 : len(places) - len(places) // 4]
    return sorted(central, key=lambda at: at[1] - at[0])[len(central) // 2] if places else None
