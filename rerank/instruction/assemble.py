"""Combine the intents and regularities that a group's pairs share into one instruction."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Protocol

import numpy as np

from ...index.intents.table import FIRST_FORM
from ...index.models.scorer import Scorer
from ...index.pair import Pair
from ..answer import Answer
from ..confidence import MOST_CONFIDENT
from ..text_kind import kind_of
from . import priors
from .layout import Boilerplate, as_prose
from .regularity import Found, Observed, Regularity, Tried, share
from .requests import REQUEST, requests
from .search import FEWEST_SEARCHED, regularities
from .subjects import shared_subjects

# The least probability for a part to be stated in the instruction, and to be listed as observed.
# Lower values find more of what was asked for, but also state more that was not.
STATED, _OBSERVED = 0.6, 0.15
_MODESTY = 2  # multiplies a vague request's probability, where nothing else is stated
# From this confidence on, the reranker's answer is the whole instruction of a group with no rules,
# as it always is for a group too small to search for them.
# Under it lie most of the tones that a model drifts into when it is only asked to polish.
_TRUSTED = 0.35
# The share of new words from which rewrites are new compositions: with an answer that names a form,
# and with any other. The log of their growth in length adds to it. Tuned on gemma_known's groups.
_FRESH_FORM, _FRESH, _GROWTH = 0.8, 0.95, 0.2
_MOST_PARTS, _MOST_REQUESTS, _MOST_OBSERVED = 8, 2, 5
_MOST_REREAD = 16  # the most pairs that the encoder reads again as plain prose


class Models(Protocol):
    """The pipeline's models, which are needed to read parts of the pairs again."""

    scorer: Scorer

    def intents(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Each pair's probability of each intent, as (pairs, intents + 1)."""
        ...


@dataclass(frozen=True)
class Instruction:
    parts: list[Found]
    observed: list[Found]  # true of the pairs, but probably not asked for
    kind: str  # the kind of text that most originals are, such as "email", or else "text"

    @classmethod
    def infer(cls, pairs: Sequence[Observed], answer: Answer, models: Models) -> "Instruction":
        """Infer a group's instruction from its pairs and the reranker's `answer` for the group."""
        best = answer.candidates[0]
        if len(pairs) == 1:  # a lone pair has no regularities, so its answer stands as it is
            only = Regularity(best.prompt, lambda _: True, REQUEST)
            return cls([(only, best.confidence)], [], "text")
        found = candidates(pairs, answer, models)
        chances = map(priors.probability, priors.describe(found, pairs))
        weighed = [(tried.part, chance) for tried, chance in zip(found, chances, strict=True)]
        parts, observed = choose(weighed)
        is_trusted = best.confidence >= _TRUSTED or len(pairs) < FEWEST_SEARCHED
        if _are_new_compositions(pairs, answer) or (is_trusted and all(map(_is_request, parts))):
            answered = [item for item in weighed if item[0].signals.get("answer")]
            part, chance = max(answered, key=itemgetter(1))
            wording = best.prompt.removesuffix(".").replace("this text", "{}", 1)
            closings = [item for item in parts if item[0].topic == "closing"]
            confidence, others = (chance + best.confidence) / 2, parts + observed
            # Any other part was asked for only if the answer does not explain it.
            doubted = (
                (p, c * (1 - confidence)) for p, c in others if (p, c) not in answered + closings
            )
            observed = [(p, c) for p, c in doubted if c < STATED]
            parts = [(replace(part, wording=wording), confidence), *closings]
        [(kind, count)] = Counter(kind_of(seen.pair) for seen in pairs).most_common(1)
        kind = kind if 2 * count > len(pairs) else "text"
        return cls(parts, observed[:_MOST_OBSERVED], kind)

    def sentence(self, part: Regularity) -> str:
        """Word one part as a sentence of its own."""
        return _sentence([part.wording], self.kind)

    @property
    def confidence(self) -> float:
        """The probability that every part was asked for, so that the whole is usable."""
        return min(math.prod(confidence for _, confidence in self.parts), MOST_CONFIDENT)

    def __str__(self) -> str:
        return _sentence([part.wording for part, _ in self.parts], self.kind)


def led_by(instruction: Instruction, answer: Answer) -> Answer:
    """The group's answer, with the instruction in place of its first candidate.

    The other candidates follow, and none is more confident than the instruction.
    """
    first, *others = answer.candidates
    most = first.confidence if answer.note.startswith("unrelated") else 1
    confidence = round(min(instruction.confidence, most), 3)
    best = replace(first, prompt=str(instruction), confidence=confidence)
    others = [replace(other, confidence=min(other.confidence, confidence)) for other in others]
    # Setting `read_prompt` turns off polish, which would reword away the parts that were counted.
    return replace(answer, candidates=[best, *others], read_prompt=best.prompt)


def candidates(pairs: Sequence[Observed], answer: Answer, models: Models) -> list[Tried]:
    """Every request, regularity and subject that may be part of the group's instruction."""
    boilerplate = Boilerplate(pairs)
    bare = list(map(boilerplate.without, pairs[:_MOST_REREAD]))
    in_english = share([seen.edits.in_english for seen in bare]) > 0.5
    found = [
        *requests(pairs, answer, models.intents(as_prose(bare))),
        *regularities(pairs, boilerplate, in_english),
    ]
    if in_english and len(pairs) >= FEWEST_SEARCHED:
        found += shared_subjects(bare, models.scorer)
    return found


def choose(weighed: list[Found]) -> tuple[list[Found], list[Found]]:
    """Pick the instruction's parts, in the order to say them, and those that are only observed."""
    # If a request and a rule on one topic are both probable, the rule wins, since it is more exact.
    ranked = sorted(
        weighed, key=lambda w: (w[1] < STATED, w[1] >= STATED and _is_request(w), -w[1])
    )
    by_topic: dict[str, Found] = {}
    for item in ranked:
        by_topic.setdefault(item[0].topic, item)
    stated = {topic for topic, (_, chance) in by_topic.items() if chance >= STATED} - {""}
    distinct = [w for w in by_topic.values() if stated.isdisjoint(w[0].implied_by.split(", "))]
    sure = [item for item in distinct if item[1] >= STATED]
    asked = list(filter(_is_request, sure))[:_MOST_REQUESTS]
    rules = sorted((item for item in sure if not _is_request(item)), key=_place)
    # Something was asked for. Where nothing is probable enough, the likeliest request stands, and
    # a vague one is preferred, since it claims nothing that may be false.
    fallback = max(filter(_is_request, ranked), key=lambda w: w[1] * _MODESTY ** w[0].is_vague)
    parts = [*asked, *rules][:_MOST_PARTS] or [fallback]
    rest = [item for item in distinct if item not in parts and _OBSERVED <= item[1] < STATED]
    return parts, rest[:_MOST_OBSERVED]


def _are_new_compositions(pairs: Sequence[Observed], answer: Answer) -> bool:
    """Whether the rewrites are texts of another form or voice, with hardly a word of the originals.

    A sonnet or a captain's log has many regularities that follow from its form, and that nobody
    asked for. Only a fixed closing is then still taken for a rule.
    """
    names_a_form = not answer.asks or max(answer.asks) >= FIRST_FORM
    fresh = np.median([seen.change.fresh + _GROWTH * seen.change.length for seen in pairs])
    return bool(fresh > (_FRESH_FORM if names_a_form else _FRESH))


def _is_request(part: Found) -> bool:
    return part[0].kind == REQUEST


def _place(part: Found) -> int:
    """A sort key that puts rules about a text's opening first, and those about its ending last."""
    return part[0].wording.startswith("end ") - part[0].wording.startswith(
        ("begin", "start", "open")
    )


def _sentence(wordings: list[str], kind: str) -> str:
    first, *rest = wordings
    clauses = [first[0].upper() + first[1:].replace("{}", f"this {kind}", 1)]
    clauses += [wording[0].lower() + wording[1:].replace("{}", "it", 1) for wording in rest]
    last = ", and " if len(clauses) > 2 or " and " in clauses[0] else " and "
    text = last.join([", ".join(clauses[:-1]), clauses[-1]]) if rest else clauses[0]
    return text if text.removesuffix('"')[-1] in ".!?" else text + "."
