"""A pair as it will be read: normalized, without the chat, and narrowed to what changed."""

import re
import unicodedata
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from .chatter import is_refusal, split_opening
from .words import words

MAX_CHARACTERS = 1_000_000  # a side; about 400 pages
LONG = 3_000  # past this, unchanged sentences are set aside and the rest is read in windows

EMPTY = "empty text"
UNCHANGED = "unchanged text"
REFUSAL = "refusal"
TOO_LONG = f"text over {MAX_CHARACTERS:,} characters"

_SENTENCE = re.compile(r"[^.!?。！？\n]*(?:[.!?。！？]+\s*|\n\s*|$)")
_LINE_END = re.compile(r"\r\n?")


@dataclass(frozen=True)
class Pair:
    original: str
    rewritten: str
    request: str = ""  # what an opening "Sure, here is …" line called the rewrite
    problem: str = ""  # why the pair shows nothing, if it does not

    @classmethod
    def read(cls, original: str | None, rewritten: str | None) -> "Pair":
        if max(len(original or ""), len(rewritten or "")) > MAX_CHARACTERS:
            return cls("", "", problem=TOO_LONG)
        original, rewritten = normalize(original), normalize(rewritten)
        if not original or not rewritten:
            return cls(original, rewritten, problem=EMPTY)
        if original == rewritten:
            return cls(original, rewritten, problem=UNCHANGED)
        request, start = split_opening(original, rewritten)
        rewritten = rewritten[start:]
        if original == rewritten:
            return cls(original, rewritten, problem=UNCHANGED)
        if is_refusal(original, rewritten):
            return cls(original, rewritten, problem=REFUSAL)
        if min(len(original), len(rewritten)) > LONG:
            original, rewritten = _changed_part(original, rewritten)
        return cls(original, rewritten, request)

    @cached_property
    def words(self) -> tuple[list[str], list[str]]:
        return words(self.original), words(self.rewritten)

    @property
    def seed(self) -> int:
        """For searches and sampling, so that a pair's answer depends on the pair alone."""
        return zlib.crc32(f"{self.original}\0{self.rewritten}".encode())

    def windows(self) -> list["Pair"]:
        """Overlapping stretches of both texts, side by side, that cover them whole."""
        count = -(-min(len(self.original), len(self.rewritten)) // LONG)
        if count <= 1:
            return [self]
        return [
            Pair(_window(self.original, place, count), _window(self.rewritten, place, count))
            for place in range(count)
        ]


def whole(text: str) -> str:
    """With "?" for each half of a surrogate pair, which nothing downstream could encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def normalize(text: str | None) -> str:
    """Remove what depends on how a text was saved, not on what it says."""
    text = whole(text or "")
    text = _LINE_END.sub("\n", text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).lstrip("\ufeff").strip()


def sentences(text: str) -> list[str]:
    """Pieces that join to the text again. Each keeps its white space, so layout counts."""
    return [piece for piece in _SENTENCE.findall(text) if piece]


def unshared(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    """The places in each list of the items that the other lacks, in linear time."""
    shortest = min(len(first), len(second))
    head = next((i for i in range(shortest) if first[i] != second[i]), shortest)
    tail = next((i for i in range(shortest - head) if first[~i] != second[~i]), shortest - head)

    def surplus(items: list[str], other: list[str]) -> list[int]:
        left = Counter(other[head : len(other) - tail])
        places = []
        for place in range(head, len(items) - tail):
            left[items[place]] -= 1
            if left[items[place]] < 0:
                places.append(place)
        return places

    return surplus(first, second), surplus(second, first)


def _changed_part(original: str, rewritten: str) -> tuple[str, str]:
    before, after = sentences(original), sentences(rewritten)
    gone, new = unshared(before, after)
    old_text, new_text = "".join(before[i] for i in gone), "".join(after[i] for i in new)
    layout_only = old_text.split() == new_text.split()  # that shows in the whole, not in a part
    if layout_only or len(old_text) > len(original) / 2:
        return original, rewritten
    if not (gone and new):  # a pure insertion or cut needs some text to be a change of
        side, place = (before, gone[0]) if gone else (after, new[0])
        context = "".join(side[max(place - 3, 0) : place] or before[-3:])
        old_text, new_text = context + old_text, context + new_text
    return old_text.strip(), new_text.strip()


def _window(text: str, place: int, count: int) -> str:
    size = len(text) / count
    start, end = int(max(place - 0.1, 0) * size), int((place + 1.1) * size)
    start = text.rfind(" ", max(start - 30, 0), start) + 1 or start  # cut between words
    return text[start : max(text.find(" ", end, end + 30), end)]
