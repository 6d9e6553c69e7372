"""One text of a pair, split once for all that read it."""

import re
from collections import Counter
from functools import cached_property
from itertools import filterfalse

from .language import languages
from .lexicon import verb_forms
from .words import tokens

SENTENCE_END = re.compile(r"[.!?…。！？](?:(?<=[。！？])|[\"”')*]{0,3}(?:\s|$))")
_AFTER_BE = re.compile(
    r" (?:am|is|are|was|were|be|been|being|gets?|got)(?:n't)?"
    r"(?: (?:not|also|being|never|always|often|then|\w+ly))* (\w+)"
)


class Side:
    """In tokens: words, marks and line ends."""

    def __init__(self, text: str) -> None:
        self.text, self.typed = text, tokens(text)
        self.spaced = " ".join(["", *self.typed, ""]).lower()
        self.tokens = self.spaced.split(" ")[1:-1]
        self.counts = Counter(self.tokens)
        marks = {token for token in filterfalse(str.isalnum, self.counts) if not token[0].isalnum()}
        self.words = list(filterfalse(marks.__contains__, self.tokens))
        self.vocabulary = self.counts.keys() - marks
        self.lines = list(filter(None, map(str.strip, text.split("\n"))))
        self.sentences = max(len(SENTENCE_END.findall(text)), 1)
        self._counted: dict[frozenset[str], int] = {}

    def count(self, kind: frozenset[str]) -> int:
        if kind not in self._counted:
            self._counted[kind] = sum(filter(None, map(self.counts.get, kind)))
        return self._counted[kind]

    @cached_property
    def passives(self) -> int:
        verbs = _AFTER_BE.findall(self.spaced)
        return sum((len(v) > 5 and v[-2:] == "ed") or "VBN" in verb_forms(v) for v in verbs)

    @cached_property
    def languages(self) -> dict[str, float]:
        return languages(self.text)
