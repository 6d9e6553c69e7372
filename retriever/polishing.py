"""The optional last stage: let a local language model word the answer."""

from dataclasses import dataclass

import numpy as np

from ..index.devices import Device
from ..index.encoders import Scorer
from ..index.errors import require_range
from ..index.exact import unit
from ..index.pairs import Pair
from ..rerank.fusion import Belief
from ..rerank.llm import DEFAULT_MODEL, Consent, LanguageModel
from ..rerank.polish import propose


@dataclass(frozen=True)
class Polished:
    prompt: str  # empty if the model's answer is not to be used
    note: str
    gain: float = 0.0  # in expected score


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

    def __call__(
        self, pair: Pair, belief: Belief, candidates: list[str], scorer: Scorer
    ) -> Polished:
        """Retrieval has the last word: a proposal further from its vector is off target."""
        proposal = propose(self.model, pair, candidates)
        if proposal.fault:
            return Polished("", f"not polished: the model's answer was {proposal.fault}")
        if proposal.prompt == candidates[0]:
            return Polished("", "the model agrees")
        new, old = np.power(
            scorer.encode([proposal.prompt, candidates[0]]) @ unit(belief.vector), 3
        )
        if new <= old:
            return Polished("", "not polished: the model's answer was off target")
        return Polished(
            proposal.prompt,
            "polished",
            float(new - old) * float(belief.vector @ belief.vector) ** 1.5,
        )
