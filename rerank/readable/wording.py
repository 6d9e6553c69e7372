"""Word a belief as prompts that a person could have typed."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...index.bank.prompt_index import PromptIndex
from ...index.text.pair import Pair
from ...index.text.words import stem, words
from ..answer import Answer, Candidate
from ..confidence import Confidence
from ..fusion import Belief
from .details import contradicts, with_details
from .selection import distinct, ranking
from .slots import Slot

# How much further from the mean prompt a group's answer may lie: more specific, and riskier.
# Tuned with `bench quality` on gemma_dev.
_GROUP_LEAD = 0.3
_TRUSTED = 0.3  # a candidate this probable keeps its own wording against a slot's


@dataclass(frozen=True)
class Wording:
    confidence: Confidence
    prompts: PromptIndex
    open: bool  # whether an answer may be one that the bank does not hold

    def __call__(self, belief: Belief | None, pair: Pair, slot: Slot | None, count: int) -> Answer:
        if belief is None:
            medoid = Candidate(self.prompts.texts[self.prompts.medoid], 0.0)
            note = f"{pair.problem}: this is the mean prompt"
            return Answer(pair=pair, belief=None, candidates=[medoid], note=note)
        order = self._order(belief, pair)
        agreeing = (c for c in order.tolist() if slot and _says(belief.prompts[c], slot))
        agrees = next(agreeing, None)
        if agrees is not None and not belief.stored[order[0]]:
            order = np.array([agrees, *order[order != agrees]])
        chosen = distinct(belief, order, self.prompts.pca.mean, count)
        best, *others = (Candidate(belief.prompts[c], self.confidence(belief, c)) for c in chosen)
        # No alternative can expect more than the answer that was put before it.
        others = [replace(c, confidence=min(c.confidence, best.confidence)) for c in others]
        others.sort(key=lambda candidate: -candidate.confidence)
        stored = bool(belief.stored[chosen[0]])
        trusted = stored or belief.probabilities[chosen[0]] >= _TRUSTED
        answer = partial(Answer, pair=pair, belief=belief, stored=stored)

        if slot and agrees is not None and (trusted or not self.open):
            best = replace(best, confidence=max(best.confidence, slot.confidence))
            return answer(candidates=[best, *others])
        if slot and self.open and not stored:
            others = others if agrees is not None else [best, *others]
            others = [other for other in others if other.prompt != slot.prompt]
            return answer(
                candidates=[Candidate(slot.prompt, slot.confidence), *others][:count],
                note=f"read from the pair: {slot.source}",
                slot_prompt=slot.prompt,
            )
        if self.open and belief.pairs == 1 and not stored:
            best = replace(best, prompt=with_details(best.prompt, pair))
        note = f"the bank may lack this: {slot.prompt}" if slot and not trusted else ""
        return answer(candidates=[best, *others], note=note)

    def _order(self, belief: Belief, pair: Pair) -> np.ndarray:
        # Each pair's vector leans to the mean prompt. Several pairs together need lean less.
        lead = _GROUP_LEAD * (1 - 1 / belief.pairs) * (belief.vector - self.prompts.pca.mean)
        order = ranking(replace(belief, vector=belief.vector + lead), self.open)
        if self.open and belief.pairs == 1:
            while len(order) > 1 and contradicts(belief.prompts[order[0]], pair):
                order = order[1:]
        return order


def _says(prompt: str, slot: Slot) -> bool:
    stems = [stem(word) for word in words(prompt)]
    remaining = iter(stems)  # in order: replacing a with b is not replacing b with a
    return all(stem(word) in remaining for word in slot.words)
