"""Find what pairs share, against what rewrites do anyway, and word it as one instruction."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...index.text.kind import kind_of
from ..answer import Answer
from ..fusion import Belief
from .counts import caps, fixed_counts
from .phrases import ends, fields, placeholders, recurring, vocabulary
from .regularity import Observed, Regularity
from .shared_intents import shared_intents
from .traits import demanded, forbidden

_SURE = 0.6  # the confidence that a regularity needs; lower finds more, and states more false ones
_SURE_INTENT = 0.75  # the same for an intent beside one
_MOST_PARTS = 8
# Fewer pairs share some phrase or trait by chance: on gemma_dev, half of the groups of three did.
_FEWEST_SEARCHED = 5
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


@dataclass(frozen=True)
class Instruction:
    parts: list[tuple[Regularity, float]]  # each with its confidence
    kind: str  # of the originals

    @classmethod
    def of(
        cls, pairs: Sequence[Observed], belief: Belief, rivals: np.ndarray | float = 0
    ) -> "Instruction":
        """`rivals` holds the intents' probabilities in other groups, to set this one apart from."""
        intents = likeliest = list(shared_intents(pairs, belief, rivals))
        translates = any(part.topic == "translated" for part, _ in intents)
        finders = [ends, fields, placeholders, fixed_counts, caps]
        searches, are_enough = [], len(pairs) >= _FEWEST_SEARCHED
        if are_enough:
            finders += [] if translates else [forbidden, demanded]  # traits are of English
            searches = [recurring] if translates else [vocabulary, recurring]
        found = _sure((regularity for find in finders for regularity in find(pairs)), pairs)
        for find in searches:
            found += _sure(find(pairs, " ".join(p.wording for p, _ in intents + found)), pairs)
        exact = {part.topic for part, _ in found}
        intents = [i for i in intents if not exact & _SAID_BETTER.get(i[0].topic, {i[0].topic})]
        topics = exact | {part.topic for part, _ in intents}
        found = [f for f in found if topics.isdisjoint(f[0].implied_by.split(", "))]
        # Beside so much that is plain to see, a faint intent is a guess.
        if len(found) > 1 and are_enough:
            intents = [
                (part, confidence) for part, confidence in intents if confidence >= _SURE_INTENT
            ]
        [(kind, count)] = Counter(kind_of(seen.pair.original) for seen in pairs).most_common(1)
        kind = kind if 2 * count > len(pairs) else "text"
        return cls([*intents, *sorted(found, key=_place)][:_MOST_PARTS] or likeliest[:1], kind)

    @property
    def clauses(self) -> list[str]:
        """Each part as a sentence of its own."""
        return [_sentence([part.wording], self.kind) for part, _ in self.parts]

    @property
    def confidence(self) -> float:
        """That it names a change that was asked for."""
        return min(max(confidence for _, confidence in self.parts), 0.99)

    def __str__(self) -> str:
        return _sentence([part.wording for part, _ in self.parts], self.kind)


def led_by(instruction: Instruction, answer: Answer) -> Answer:
    """A group's answer: its instruction, and then the prompts that its pairs alone suggest."""
    first, *others = answer.candidates
    scale = 1 if not answer.note.startswith("unrelated") else first.confidence
    confidence = round(scale * instruction.confidence, 3)
    best = replace(first, prompt=str(instruction), confidence=confidence)
    others = [replace(other, confidence=min(other.confidence, confidence)) for other in others]
    # Polish would reword away the parts that were counted.
    return replace(answer, candidates=[best, *others], read_prompt=best.prompt)


def _sure(
    regularities: Iterable[Regularity], pairs: Sequence[Observed]
) -> list[tuple[Regularity, float]]:
    """The first sure one of each topic."""
    found: dict[str, tuple[Regularity, float]] = {}
    for regularity in regularities:
        if regularity.topic not in found and (confidence := regularity.confidence(pairs)) >= _SURE:
            found[regularity.topic] = regularity, confidence
    return list(found.values())


def _place(part: tuple[Regularity, float]) -> int:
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
