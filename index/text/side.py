"""One text of a pair, tokenized once and shared by all the code that reads it."""

import re
from collections import Counter
from functools import cached_property

from .language import languages
from .lexicon import verb_forms
from .words import tokens

SENTENCE_END = re.compile(r"[.!?…。！？](?:(?<=[。！？])|[\"”')*]{0,3}(?:\s|$))")
_AFTER_BE = re.compile(
    r" (?:am|is|are|was|were|be|been|being|gets?|got)(?:n't)?"
    r"(?: (?:not|also|being|never|always|often|then|\w+ly))* (\w+)"
)


class Side:
    """A text, its tokens (words, punctuation, line ends) and their counts, computed on demand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._counted: dict[frozenset[str], int] = {}

    @cached_property
    def typed(self) -> list[str]:
        """The tokens in their original letter case."""
        return tokens(self.text)

    @cached_property
    def spaced(self) -> str:
        """The lower-cased tokens, each with a space before and after it."""
        return " ".join(["", *self.typed, ""]).lower()

    @cached_property
    def tokens(self) -> list[str]:
        return self.spaced.split(" ")[1:-1]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.tokens)

    @cached_property
    def words(self) -> list[str]:
        return [token for token in self.tokens if token[0].isalnum()]

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.words)

    @cached_property
    def lines(self) -> list[str]:
        return list(filter(None, map(str.strip, self.text.split("\n"))))

    @cached_property
    def sentences(self) -> int:
        return max(len(SENTENCE_END.findall(self.text)), 1)

    def count(self, kind: frozenset[str]) -> int:
        """How many of the text's lower-cased tokens are in the set `kind`."""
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
