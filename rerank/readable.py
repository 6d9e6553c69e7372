"""Word a belief as prompts that a person could have typed."""

from dataclasses import dataclass, replace

import numpy as np

from ..index.pairs import Pair
from ..index.words import stem, words
from .confidence import Confidence
from .details import contradicts, with_details
from .fusion import Belief, distinct, ranking
from .shortlist import SAME_PAIR
from .slots import Slot

_GROUP_LEAD = 0.3  # tuned with `unprompt bench quality` on gemma_dev
_TRUSTED = 0.3  # a candidate this probable keeps its own wording


@dataclass(frozen=True)
class Worded:
    answers: list[tuple[str, float]]  # prompts and their confidence, best first
    note: str = ""
    told: str = ""  # the answer, if it was read off the pair
    stored: bool = False  # whether the bank holds this very pair
    polished: str = ""  # a language model's own prompt, if the answer took from it


@dataclass(frozen=True)
class Wording:
    confidence: Confidence
    mean: np.ndarray
    open: bool  # whether an answer may be one that the bank does not hold

    def __call__(self, belief: Belief, pair: Pair, slot: Slot | None, count: int) -> Worded:
        order = self._order(belief, pair)
        agreeing = (p for p in order.tolist() if slot and _says(belief.prompts[p], slot))
        agrees = next(agreeing, None)
        if agrees is not None and belief.support[order[0]] < SAME_PAIR:
            order = np.array([agrees, *order[order != agrees]])
        places = distinct(belief, order, self.mean, count)
        (best, confidence), *others = (
            (belief.prompts[place], self.confidence(belief, place)) for place in places
        )
        # No alternative can expect more than the answer that was put before it.
        others = sorted(((t, min(c, confidence)) for t, c in others), key=lambda a: -a[1])
        stored = bool(belief.support[places[0]] >= SAME_PAIR)
        trusted = belief.probabilities[places[0]] >= _TRUSTED

        if slot and agrees is not None and (stored or trusted or not self.open):
            return Worded([(best, max(confidence, slot.confidence)), *others], stored=stored)
        if slot and self.open and not stored:
            others = others if agrees is not None else [(best, confidence), *others]
            told = [(slot.prompt, slot.confidence), *(a for a in others if a[0] != slot.prompt)]
            return Worded(told[:count], f"read from the pair: {slot.source}", slot.prompt)
        if self.open and belief.pairs == 1 and not stored:
            best = with_details(best, pair)
        note = f"the bank may lack this: {slot.prompt}" if slot and not (stored or trusted) else ""
        return Worded([(best, confidence), *others], note, stored=stored)

    def _order(self, belief: Belief, pair: Pair) -> np.ndarray:
        # Each pair's vector leans to the mean prompt. Several pairs together need lean less.
        lead = _GROUP_LEAD * (1 - 1 / belief.pairs) * (belief.vector - self.mean)
        order = ranking(replace(belief, vector=belief.vector + lead), self.open)
        if self.open and belief.pairs == 1:
            while len(order) > 1 and contradicts(belief.prompts[order[0]], pair):
                order = order[1:]
        return order


def _says(prompt: str, slot: Slot) -> bool:
    stems = [stem(word) for word in words(prompt)]
    remaining = iter(stems)  # in order: replacing a with b is not replacing b with a
    return all(stem(word) in remaining for word in slot.words)
