"""Simple measures of how much a rewrite changed its original, which need no model."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ..index.pair import Pair
from ..index.text.side import SENTENCE_END
from ..index.text.words import FUNCTION_WORDS

# Only this much of a text is compared, since an alignment takes quadratic time.
_MOST_WORDS, _MOST_CHARACTERS = 3_000, 20_000
# A capitalized word inside a sentence, and a number in digits.
_NAME, _NUMBER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,30}"), re.compile(r"\d+")


class Change(NamedTuple):
    """How much one pair changed. A *ratio* is log(the rewrite's figure / the original's)."""

    wording: float  # the share of the words that are not kept in their order
    lost: float  # the share of the original's distinct content words that the rewrite lacks
    fresh: float  # the share of the rewrite's distinct content words that the original lacks
    length: float  # a ratio, as are the next three
    sentence_length: float
    word_length: float
    lines: float


def measure_change(pair: Pair) -> Change:
    old, new = (words[:_MOST_WORDS] for words in pair.words)
    texts, aside = (pair.original, pair.rewritten), pair.set_aside
    edited = len(pair.original) / (len(pair.original) + aside)
    before, after = (set(words) - FUNCTION_WORDS for words in (old, new))

    def ratio(figure: Callable[[str, list[str]], float]) -> float:
        first, second = map(figure, texts, pair.words)
        return math.log(second / first)

    return Change(
        wording=edited * Indel.normalized_distance(old, new),
        lost=edited * len(before - after) / max(len(before), 1),
        fresh=edited * len(after - before) / max(len(after), 1),
        length=ratio(lambda text, _: len(text) + aside),
        sentence_length=ratio(lambda t, w: (len(w) + 1) / max(len(SENTENCE_END.findall(t)), 1)),
        word_length=ratio(lambda _, words: (len("".join(words)) + 4) / (len(words) + 1)),
        lines=ratio(lambda text, _: text.count("\n") + 1),
    )


def kept_details(pair: Pair) -> list[tuple[int, int]]:
    """How many of the original's details the rewrite keeps: (kept, total) for names and numbers."""
    original, rewritten = pair.original[:_MOST_CHARACTERS], pair.rewritten
    names = {name.lower() for name in _NAME.findall(original)}
    numbers = set(_NUMBER.findall(original))
    there = {word.removesuffix("'s") for word in pair.words[1]}.union(_NUMBER.findall(rewritten))
    return [(len(found & there), len(found)) for found in (names, numbers)]
