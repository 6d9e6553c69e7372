"""The optional last stage: let a local language model word the answer."""

from dataclasses import astuple, replace

import numpy as np

from ...index.devices import Device
from ...index.encoder.weights import prompt_space
from ...index.errors import require_range
from ...index.intents.table import NO_INTENT
from ...index.models.scorer import Scorer
from ...index.vectors.arithmetic import unit
from ..answer import Answer, Candidate
from ..beliefs import Beliefs
from ..candidates import Candidates
from ..readable.choice import line_up
from ..readable.expected_score import HIGHEST
from ..readable.wording import Wording
from .locate import DEFAULT_MODEL, Consent
from .model import LanguageModel
from .proposals import blends, candidates, findings, propose, say_the_same

_PAYOFF = 0.7  # score gained per unit of cos³ to the fused vector; fitted on gemma_dev
_PARAPHRASE = 0.92  # at this cosine to the answer or more, the note says that the model agrees


class Polisher:
    """Rewords answers with a local language model. Pass one as `polish=`.

    Args:
        model: A GGUF model: a file, OWNER/REPO/FILE on Hugging Face, or "phi-2".
        below: Only answers with a confidence under this are polished. From 0 to 1.
        device: "cpu", "cuda" or "auto".
        yes: Whether to allow a download of a gigabyte or more, or a function that is given the
            question and answers it.
    """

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

    def polish(self, worded: Answer, belief: Beliefs, scorer: Scorer, wording: Wording) -> Answer:
        """Have the model word the answer, and return whichever wording the reranker prefers.

        `belief` has one row. The model's prompts get no share of its probability: they mostly echo
        the candidates, and with a share they replace good answers by worse paraphrases.
        """
        pair, chooser = worded.pair, wording.chooser
        if worded.read_prompt or worded.stored:
            return worded
        answer, confidence, score = astuple(worded.candidates[0])
        if confidence >= self.below:
            return worded

        def noted(note: str) -> Answer:
            return replace(worded, note="; ".join(filter(None, (worded.note, note))))

        [likely] = belief.likeliest(wording.table)
        proposals = propose(
            self.model, pair, candidates(likely[:10], answer), findings(pair, worded.asks)
        )
        usable = [proposal.prompt for proposal in proposals if not proposal.fault]
        if not usable:
            return noted(f"not polished: the model's answer was {proposals[0].fault}")
        blended = [(text, prompt) for prompt in usable for text in blends(answer, prompt)]
        texts, sources = zip(*((text, text) for text in (answer, *usable)), *blended, strict=True)
        vectors = scorer.encode(texts)
        offered = Candidates.from_texts(texts, prompt_space().compact(vectors))
        lineup = line_up(belief, wording.table, chooser.wordings)
        merits, _ = chooser.reranker.predict(belief, lineup, offered.select(np.s_[None, :]))
        chosen = int(merits.argmax())
        best, source = texts[chosen], sources[chosen]
        if say_the_same(best, answer):
            likeness = vectors[1 : len(usable) + 1] @ vectors[0]
            agrees = best != answer or likeness.max() >= _PARAPHRASE
            return noted("the model agrees" if agrees else "not polished: the answer ranked higher")
        closeness = (offered.vectors @ unit(lineup.fused[0])) ** 3
        gain = _PAYOFF * float(closeness[chosen] - closeness[0])
        polished = Candidate(best, confidence, round(min(score + gain, HIGHEST), 3))
        others = [other for other in worded.candidates if other.prompt != best]
        return replace(
            noted("polished"),
            candidates=[polished, *others],
            asks=tuple(ask for ask in offered.asks[chosen].tolist() if ask != NO_INTENT),
            model_prompt=source,
        )
