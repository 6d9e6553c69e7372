"""The optional last stage: let a local language model word the answer."""

from dataclasses import astuple, replace

from ...index.errors import require_range
from ...index.models.devices import Device
from ...index.models.scorer import Scorer
from ...index.vectors.arithmetic import unit
from ..answer import Answer, Candidate
from ..expected_score import HIGHEST
from .model import DEFAULT_MODEL, Consent, LanguageModel
from .proposals import blends, candidates, propose, say_the_same

_PAYOFF = 0.7  # score gained for each step in cos³ toward the vector; fitted on gemma_dev
_PARAPHRASE = 0.92  # the cosine from which the note calls two prompts agreed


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

    def __call__(self, worded: Answer, scorer: Scorer) -> Answer:
        """The text nearest to retrieval's vector wins.

        The model gets no share of that vector: it mostly echoes the candidates, and with a share
        it replaced good answers by worse paraphrases.
        """
        pair, belief = worded.pair, worded.belief
        if belief is None or worded.read_prompt or worded.stored:
            return worded
        answer, confidence, score = astuple(worded.candidates[0])
        if confidence >= self.below:
            return worded

        def noted(note: str) -> Answer:
            return replace(worded, note="; ".join(filter(None, (worded.note, note))))

        proposals = propose(self.model, pair, candidates(belief, answer))
        usable = [proposal.prompt for proposal in proposals if not proposal.fault]
        if not usable:
            return noted(f"not polished: the model's answer was {proposals[0].fault}")
        blended = [(text, prompt) for prompt in usable for text in blends(answer, prompt)]
        texts, sources = zip(*((text, text) for text in (answer, *usable)), *blended, strict=True)
        vectors = scorer.encode(texts)
        merits = (vectors @ unit(belief.vector)) ** 3
        best, source = texts[merits.argmax()], sources[merits.argmax()]
        if say_the_same(best, answer):
            likeness = vectors[1 : len(usable) + 1] @ vectors[0]
            agrees = best != answer or likeness.max() >= _PARAPHRASE
            return noted(
                "the model agrees" if agrees else "not polished: the model's answer was off target"
            )
        gain = _PAYOFF * float(merits.max() - merits[0])
        polished = Candidate(best, confidence, round(min(score + gain, HIGHEST), 3))
        others = [other for other in worded.candidates if other.prompt != best]
        return replace(noted("polished"), candidates=[polished, *others], model_prompt=source)
