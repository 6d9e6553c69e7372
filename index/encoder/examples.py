"""Draw the encoder's training examples: written pairs, and others that code can make from them."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import polars as pl

from .. import starter
from ..columns import ORIGINAL, PROMPT, REWRITTEN
from ..text.words import FUNCTION_WORDS

WEIGHT = "weight"

_TAGS = "b", "i", "em", "strong", "span", "code", 'a href="#"', 'span class="note"'


class Example(NamedTuple):
    original: str
    rewritten: str
    prompt: str  # empty where the reply is no rewrite of the original
    status: str = "rewrite"


def _replace_a_word(text: str, other: str, random: Random) -> tuple[str, str]:
    old, new = (
        random.choice(
            sorted({w for w in some.split() if w.isalpha() and len(w) > 2} - FUNCTION_WORDS)
            or ["it"]
        )
        for some in (text, other)
    )
    return text, re.sub(rf"\b{old}\b", new, text)


def _break_sentences(gap: str) -> Callable[[str, str, Random], tuple[str, str]]:
    def edit(text: str, _: str, random: Random) -> tuple[str, str]:
        text, share = " ".join(text.split()), 1 if gap == "\n" else 0.4
        breaks = (w[-1] in ".!?" and random.random() < share for w in text.split())
        gaps = (gap if is_break else " " for is_break in breaks)
        return text, "".join(map(str.__add__, text.split(), gaps)).rstrip()

    return edit


def _add_tags(text: str, _: str, random: Random) -> tuple[str, str]:
    def tagged(word: str) -> str:
        tag = random.choice(_TAGS)
        return f"<{tag}>{word}</{tag.split()[0]}>" if random.random() < 0.1 else word

    block = random.choice(["p", "p", "div", "li"])
    return "<{0}>{1}</{0}>".format(block, " ".join(map(tagged, text.split(" ")))), text


def _add_spaces(text: str, _: str, random: Random) -> tuple[str, str]:
    return "".join(c * random.choice([1, 1, 1, 2, 3]) if c == " " else c for c in text), text


def _unpunctuated(text: str) -> str:
    return "".join(c for c in text if c.isalnum() or c.isspace())


def _curl(text: str) -> str:
    return f" {text}".replace(' "', " “")[1:].replace('"', "”").replace("'", "’")


# Edits that code can make exactly, keyed by their prompt. Each takes a text, another text and a
# random generator, and returns an original and its rewrite.
MECHANICAL: dict[str, Callable[[str, str, Random], tuple[str, str]]] = {
    "Rewrite this text in all capital letters.": lambda text, *_: (text, text.upper()),
    "Rewrite this text in all lowercase letters.": lambda text, *_: (text, text.lower()),
    "Rewrite this text in title case.": lambda text, *_: (text, text.title()),
    "Correct the capitalization in this text.": lambda text, *_: (text.lower(), text),
    "Remove all punctuation from this text.": lambda text, *_: (text, _unpunctuated(text)),
    "Write this text backwards.": lambda text, *_: (text, text[::-1]),
    "Reverse the order of the words.": lambda text, *_: (text, " ".join(text.split()[::-1])),
    "Put this text into a single paragraph.": lambda text, *_: (text, " ".join(text.split())),
    "Change the straight quotes to curly ones.": lambda text, *_: (text, _curl(text)),
    "Put each sentence on its own line.": _break_sentences("\n"),
    "Break this text into paragraphs.": _break_sentences("\n\n"),
    "Replace a word in this text.": _replace_a_word,
    "Remove the HTML tags from this text.": _add_tags,
    "Fix the spacing of this text.": _add_spaces,
}


class Examples:
    def __init__(self, extra: Sequence[pl.DataFrame], extra_share: float) -> None:
        """Weight the starter pairs by their mix, and draw `extra_share` of pairs from `extra`."""
        columns = ORIGINAL, REWRITTEN, PROMPT
        weights = starter.mix_weights(starter.FOLDER)
        own = pl.concat(starter.pairs(starter.FOLDER, room) for room in ("pairs", "training"))
        parts = [own.select(*columns, weight=weights / weights.sum())]
        for table in extra:
            weight = extra_share / (1 - extra_share) / sum(map(len, extra))
            parts.append(table.select(*columns, weight=pl.lit(weight)).drop_nulls())
        self.table = pl.concat(parts)
        self._pairs = [Example(*row) for row in self.table.select(columns).iter_rows()]
        self._totals = self.table[WEIGHT].cum_sum().to_list()
        replies = starter.pairs(starter.FOLDER, "status").select(columns)
        self._replies = [Example(text, reply, "", status) for text, reply, status in replies.rows()]

    @property
    def prompts(self) -> list[str]:
        return sorted({*self.table[PROMPT], *MECHANICAL})

    def draw(self, random: Random) -> Example:
        makers = {
            self.draw_pair: 0.72,
            self._mechanical: 0.05,
            self._cut_off: 0.06,
            self._unrelated: 0.08,
            self._no_rewrite: 0.09 * bool(self._replies),
        }
        while True:
            example = random.choices(list(makers), list(makers.values()))[0](random)
            if example.rewritten.strip() not in ("", example.original.strip()):
                return example

    def draw_pair(self, random: Random) -> Example:
        return self._pairs[self._row(random)]

    def _row(self, random: Random) -> int:
        return random.choices(range(len(self._pairs)), cum_weights=self._totals)[0]

    def _mechanical(self, random: Random) -> Example:
        prompt = random.choice(list(MECHANICAL))
        text, other = (self.draw_pair(random).original for _ in range(2))
        return Example(*MECHANICAL[prompt](text, other, random), prompt)

    def _cut_off(self, random: Random) -> Example:
        """A pair whose rewrite stops in mid-sentence, as at a token limit. It keeps its prompt.

        The pair is returned whole if the cut would not be plain to see.
        """
        pair = self.draw_pair(random)
        end = int(len(pair.rewritten) * random.uniform(0.35, 0.95))
        cut = (
            pair.rewritten[:end]
            if random.random() < 0.5
            else pair.rewritten[:end].rsplit(" ", 1)[0]
        )
        is_plain = (
            len(cut) > 40 and cut[-1].isalpha() and "\n" not in pair.rewritten[len(cut) :][:2]
        )
        return pair._replace(rewritten=cut, status="cut off") if is_plain else pair

    def _unrelated(self, random: Random) -> Example:
        """An original with another pair's rewrite.

        The other pair is a nearby row, so that only the content tells the two apart.
        """
        row = self._row(random)
        pair, other = (
            self._pairs[at % len(self._pairs)] for at in (row, row - random.randint(10, 200))
        )
        if pair.original == other.original:
            return pair
        return Example(pair.original, other.rewritten, "", "unrelated")

    def _no_rewrite(self, random: Random) -> Example:
        """A refusal or an error message, after its own original or after any other."""
        reply, pair, draw = random.choice(self._replies), self.draw_pair(random), random.random()
        if draw < 0.25:
            return reply
        if draw < 0.4 and reply.status == "error":  # a log can lose the original too
            return reply._replace(original=reply.rewritten, rewritten=pair.rewritten)
        return reply._replace(original=pair.original)
