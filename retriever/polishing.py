"""The optional last stage: let a local language model word the answer."""

from dataclasses import replace

import numpy as np

from ..index.devices import Device
from ..index.encoders import Scorer
from ..index.errors import require_range
from ..index.exact import unit
from ..index.pairs import Pair
from ..rerank.confidence import MOST_CONFIDENT
from ..rerank.fusion import Belief
from ..rerank.llm import DEFAULT_MODEL, Consent, LanguageModel
from ..rerank.polish import complements, propose
from ..rerank.readable import Worded

# The score gained for each step in cos³ toward the vector, fitted on joined answers for gemma_dev.
_PAYOFF = 0.7


class Polisher:
    """Pass one as `polish=`. Only answers with a confidence under `below` are polished."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        below: float = 1,
        device: Device = "auto",
        yes: Consent = False,
    ) -> None:
        require_range("--polish-below", below, 0, 1)
        self.model, self.below = LanguageModel(model, device, yes), below

    def __repr__(self) -> str:
        return f"Polisher({str(self.model.path)!r}, below={self.below})"

    def __call__(self, worded: Worded, pair: Pair, belief: Belief, scorer: Scorer) -> Worded:
        """Retrieval has the last word: a proposal further from its vector is off target."""
        answer, confidence = worded.answers[0]
        if confidence >= self.below or worded.told or worded.stored:
            return worded

        def noted(note: str) -> Worded:
            return replace(worded, note="; ".join(filter(None, (worded.note, note))))

        [old] = scorer.encode([answer])
        proposals = propose(self.model, pair, [answer, *complements(belief, answer, old)])
        usable = sorted({proposal.prompt for proposal in proposals if not proposal.fault})
        if not usable:
            return noted(f"not polished: the model's answer was {proposals[0].fault}")
        target = unit(belief.vector)
        gains = (scorer.encode(usable) @ target) ** 3 - (old @ target) ** 3
        best, gain = usable[int(np.argmax(gains))], float(gains.max())
        if best == answer:
            return noted("the model agrees")
        if gain <= 0:
            return noted("not polished: the model's answer was off target")
        polished = best, round(min(confidence + _PAYOFF * gain, MOST_CONFIDENT), 3)
        return replace(noted("polished"), answers=[polished, *worded.answers], polished=best)
