"""Word a belief as prompts that a person could have typed."""

from dataclasses import dataclass, replace

import numpy as np

from ..index.pairs import Pair
from ..index.words import stem, words
from .confidence import Confidence
from .details import contradicts, with_details
from .fusion import Belief, distinct, ranking
from .slots import Slot

_GROUP_LEAD = 0.3  # tuned with `unprompt bench quality` on gemma_dev
_TRUSTED = 0.3  # a candidate this probable keeps its own wording


@dataclass(frozen=True)
class Worded:
    answers: list[tuple[str, float]]  # prompts and their confidence, best first
    note: str = ""
    told: str = ""  # the answer, if it was read off the pair


@dataclass(frozen=True)
class Wording:
    confidence: Confidence
    mean: np.ndarray
    open: bool  # whether an answer may be one that the bank does not hold

    def __call__(self, belief: Belief, pair: Pair, slot: Slot | None, count: int) -> Worded:
        # Each pair's vector leans to the mean prompt. Several pairs together need lean less.
        lead = _GROUP_LEAD * (1 - 1 / belief.pairs) * (belief.vector - self.mean)
        order = ranking(replace(belief, vector=belief.vector + lead), self.open)
        if self.open and belief.pairs == 1:
            while len(order) > 1 and contradicts(belief.prompts[order[0]], pair):
                order = order[1:]
        agreeing = [
            place for place in order.tolist() if slot and _says(belief.prompts[place], slot)
        ]
        if agreeing and belief.support[order[0]] < 0.99:
            order = np.array([agreeing[0], *order[order != agreeing[0]]])
        places = distinct(belief, order, self.mean, count)
        answers = [(belief.prompts[place], self.confidence(belief, place)) for place in places]
        # No alternative can expect more than the answer that was put before it.
        answers[1:] = sorted(
            ((t, min(c, answers[0][1])) for t, c in answers[1:]), key=lambda a: -a[1]
        )
        trusted = belief.probabilities[places[0]] >= _TRUSTED
        if belief.support[places[0]] >= 0.99 or (slot and agreeing and (trusted or not self.open)):
            if slot and agreeing:
                answers[0] = answers[0][0], max(answers[0][1], slot.confidence)
            return Worded(answers)
        if slot and not self.open:
            return Worded(answers, "" if trusted else f"the bank may lack this: {slot.prompt}")
        if slot:
            others = answers[1:] if agreeing else answers
            told = [(slot.prompt, slot.confidence), *(a for a in others if a[0] != slot.prompt)]
            return Worded(told[:count], f"read from the pair: {slot.source}", slot.prompt)
        if self.open and belief.pairs == 1:
            answers[0] = with_details(answers[0][0], pair), answers[0][1]
        return Worded(answers)


def _says(prompt: str, slot: Slot) -> bool:
    stems = [stem(word) for word in words(prompt)]
    remaining = iter(stems)  # in order: replacing a with b is not replacing b with a
    return all(stem(word) in remaining for word in slot.words)
