"""Word what pairs share, in intents and in regularities, as one instruction."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...index.intents.table import FIRST_FORM, INTENTS
from ...index.models.scorer import Scorer
from ...index.text.kind import kind_of
from ...index.text.pair import Pair
from ..answer import Answer
from ..confidence import MOST_CONFIDENT
from .layout import as_prose
from .regularity import Found, Observed
from .search import FEWEST_SEARCHED, regularities
from .shared_intents import TONES, shared_intents, shared_tone
from .subjects import CUT_SUBJECTS, shared_subjects

_SURE_INTENT = 0.75  # the confidence that an intent needs beside several regularities
_MOST_PARTS = 8
# A haiku is short and a notice has a headline, unasked. So beside a genre these topics do not
# count, unless fixed text shows that a product's rules are at work.
_GENRES = frozenset(intent.name for intent in INTENTS[FIRST_FORM:]) - {"list", "headings"}
_OF_A_GENRE = frozenset(
    "title, length, sentence length, paragraphs, names, prices, quotes, asks, voice, inclusive, "
    "present tense, active voice".split(", ")
)
_BRANDED = frozenset({"closing", "opening"})
_NO_HABIT = frozenset({"closing", "fields", "list"})  # these count even in a few pairs
# A family of intents that a regularity of one of these topics says more exactly.
_SAID_BETTER = {
    "shorter": {"length", "sentences", "list", "fields"},
    "longer": {"fields", "closing"},
    "list": {"list", "fields"},
    "script": {"fields"},
    "news": {"fields"},
    "letter": {"closing"},
    "headings": {"fields"},
    "anonymized": {"placeholders"},
    "split": {"sentence length", "lines"},
    "first person": {"voice"},
    "second person": {"reader"},
}


class Models(Protocol):
    """What the pipeline lends, to read parts of the pairs again."""

    scorer: Scorer

    def intents(self, pairs: Sequence[Pair]) -> np.ndarray: ...


@dataclass(frozen=True)
class Instruction:
    parts: list[Found]
    kind: str  # of the originals

    @classmethod
    def of(cls, pairs: Sequence[Observed], answer: Answer, models: Models) -> "Instruction":
        """`answer` is the reranker's for the group, and gives the main request."""
        intents = likeliest = list(shared_intents(pairs, answer))
        found = regularities(pairs, intents)
        exact = _topics(found)
        intents = [i for i in intents if not exact & _SAID_BETTER.get(i[0].topic, {i[0].topic})]
        intents = intents or likeliest[: exact == {"length"}]  # a cap alone says too little
        found = _unimplied(found, exact)
        if len(pairs) >= FEWEST_SEARCHED:
            intents, found = _completed(pairs, intents, found, models)
        else:  # so few cannot tell a rule from a model's habit
            found = [item for item in found if item[0].topic in _NO_HABIT]
        found = _unimplied(found, _topics(intents + found))
        [(kind, count)] = Counter(kind_of(seen.pair) for seen in pairs).most_common(1)
        kind = kind if 2 * count > len(pairs) else "text"
        return cls([*intents, *sorted(found, key=_place)][:_MOST_PARTS] or likeliest[:1], kind)

    @property
    def clauses(self) -> list[str]:
        """Each part as a sentence of its own."""
        return [_sentence([part.wording], self.kind) for part, _ in self.parts]

    @property
    def confidence(self) -> float:
        """That the whole is usable: every one of its parts was asked for."""
        return min(math.prod(confidence for _, confidence in self.parts), MOST_CONFIDENT)

    def __str__(self) -> str:
        return _sentence([part.wording for part, _ in self.parts], self.kind)


def led_by(instruction: Instruction, answer: Answer) -> Answer:
    """A group's answer: its instruction, and then the prompts that its pairs alone suggest."""
    first, *others = answer.candidates
    most = first.confidence if answer.note.startswith("unrelated") else 1
    confidence = round(min(instruction.confidence, most), 3)
    best = replace(first, prompt=str(instruction), confidence=confidence)
    others = [replace(other, confidence=min(other.confidence, confidence)) for other in others]
    # Polish would reword away the parts that were counted.
    return replace(answer, candidates=[best, *others], read_prompt=best.prompt)


def _completed(
    pairs: Sequence[Observed], intents: list[Found], found: list[Found], models: Models
) -> tuple[list[Found], list[Found]]:
    """Weigh the intents and the regularities against each other, and add a tone and subjects."""
    if len(found) > 1:  # beside so much that is plain to see, a faint intent is a guess
        intents = [intent for intent in intents if intent[1] >= _SURE_INTENT]
    is_genre = bool(_GENRES & _topics(intents))
    if is_genre and not _BRANDED & _topics(found):
        found = [item for item in found if item[0].topic not in _OF_A_GENRE]
    if found and not TONES & _topics(intents):
        intents = intents + shared_tone(pairs, models.intents(as_prose(pairs)))
    if (found or not is_genre) and all(seen.edits.in_english for seen in pairs[:3]):
        found = found + list(shared_subjects(pairs, models.scorer, only_cuts=is_genre))
    if any(part.topic in CUT_SUBJECTS for part, _ in found):  # which is why they are shorter
        intents = [intent for intent in intents if intent[0].topic != "shorter"]
    return intents, found


def _topics(parts: list[Found]) -> set[str]:
    return {part.topic for part, _ in parts}


def _unimplied(found: list[Found], topics: set[str]) -> list[Found]:
    implies = topics - {""}
    return [item for item in found if implies.isdisjoint(item[0].implied_by.split(", "))]


def _place(part: Found) -> int:
    """How a text begins is said first, and how it ends last."""
    return part[0].wording.startswith("end ") - part[0].wording.startswith(
        ("begin", "start", "open")
    )


def _sentence(wordings: list[str], kind: str) -> str:
    first, *rest = wordings
    clauses = [first[0].upper() + first[1:].replace("{}", f"this {kind}", 1)]
    clauses += [wording[0].lower() + wording[1:].replace("{}", "it", 1) for wording in rest]
    last = ", and " if len(clauses) > 2 or " and " in clauses[0] else " and "
    text = last.join([", ".join(clauses[:-1]), clauses[-1]]) if rest else clauses[0]
    return text if re.search(r'[.!?]"?$', text) else text + "."
