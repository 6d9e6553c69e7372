"""Whether a rewrite is one of its original at all."""

import math
from dataclasses import dataclass
from itertools import islice

from ..models.scorer import Scorer
from ..text.alignment import Alignment
from ..text.side import Side
from ..text.words import FUNCTION_WORDS, stem

# A logistic regression that tells the starter pairs from the same with their rewrites shuffled.
_OFFSET, _FEWER, _MORE = 3.0, -0.6, 3.3
_CARRIED, _CARRIED_BY_SIZE, _TOKENS, _BIGRAMS, _LIKENESS = 1.2, -3.0, -3.9, -4.2, -20.9
_LONGEST = 120  # content words; the starter bank has few longer texts, and loose ones stray more
_MOST_WORDS = 60  # of a side, whose meanings are compared
_SURELY_RELATED = 1.5  # a logit; under it, the words' meanings need no look
_USUAL_LIKENESS = 0.15  # of unrelated texts


@dataclass(frozen=True)
class Overlap:
    logit: float  # of being unrelated, by the words as they are spelled
    old: list[str]  # content words
    new: list[str]

    @classmethod
    def of(cls, aligned: Alignment) -> "Overlap | None":
        """None where the texts are surely related, or not both English."""
        old, new = _content(aligned.old), _content(aligned.new)
        if not (old and new and aligned.in_english):
            return None
        fewer, shorter = (
            min(len(old), len(new)),
            min(len(aligned.old.words), len(aligned.new.words)),
        )
        common = aligned.old.vocabulary & aligned.new.vocabulary
        kept = sum(map(min, *(map(side.counts.get, common) for side in (aligned.old, aligned.new))))
        logit = (
            _OFFSET
            + _FEWER * math.log(fewer)
            + _MORE * math.log(min(max(len(old), len(new)), _LONGEST))
            + _TOKENS * kept / shorter
            + _BIGRAMS * math.sqrt(len(aligned.shared_bigrams) / shorter)
        )
        weight = (_CARRIED + _CARRIED_BY_SIZE * math.log(fewer)) / math.sqrt(fewer)
        bar = _SURELY_RELATED - _LIKENESS * _USUAL_LIKENESS
        if logit + weight * math.sqrt(len(old & new)) < bar:  # this spares most pairs the stems
            return None
        logit += weight * math.sqrt(len(set(map(stem, old)) & set(map(stem, new))))
        if logit < bar:
            return None
        return cls(logit, _first(aligned.old, old), _first(aligned.new, new))

    def unrelated(self, scorer: Scorer) -> float:
        """The probability, among as many unrelated pairs as true ones."""
        cosines = scorer.word_vectors(self.old) @ scorer.word_vectors(self.new).T
        likeness = max(float(cosines.max(axis=axis).mean()) for axis in (0, 1))
        return 1 / (1 + math.exp(-self.logit - _LIKENESS * likeness))


def _content(side: Side) -> set[str]:
    return side.vocabulary - FUNCTION_WORDS or side.vocabulary


def _first(side: Side, content: set[str]) -> list[str]:
    return list(islice(filter(content.__contains__, side.counts), _MOST_WORDS))
