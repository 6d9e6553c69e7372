"""The optional last stage: let a local language model word the answer."""

from dataclasses import astuple, replace

from ...index.errors import require_range
from ...index.intents.table import NO_INTENT
from ...index.models.devices import Device
from ...index.models.scorer import Scorer
from ...index.vectors.arithmetic import unit
from ..answer import Answer, Candidate
from ..candidates import Candidates
from ..expected_score import HIGHEST
from ..readable.reranker import Reranker
from .locate import DEFAULT_MODEL, Consent
from .model import LanguageModel
from .proposals import blends, candidates, findings, propose, say_the_same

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

    def __call__(self, worded: Answer, scorer: Scorer, reranker: Reranker) -> Answer:
        """The reranker chooses among the answer and the model's wordings, as among any candidates.

        The model gets no share of the belief: it mostly echoes the candidates, and with a share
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

        proposals = propose(
            self.model, pair, candidates(belief, answer), findings(pair, worded.asks)
        )
        usable = [proposal.prompt for proposal in proposals if not proposal.fault]
        if not usable:
            return noted(f"not polished: the model's answer was {proposals[0].fault}")
        blended = [(text, prompt) for prompt in usable for text in blends(answer, prompt)]
        texts, sources = zip(*((text, text) for text in (answer, *usable)), *blended, strict=True)
        vectors = scorer.encode(texts)
        offered = Candidates.from_texts(texts, vectors)
        chosen = int(reranker.predict(belief, offered).merits.argmax())
        best, source = texts[chosen], sources[chosen]
        if say_the_same(best, answer):
            likeness = vectors[1 : len(usable) + 1] @ vectors[0]
            agrees = best != answer or likeness.max() >= _PARAPHRASE
            return noted(
                "the model agrees" if agrees else "not polished: the model's answer was off target"
            )
        closeness = (vectors @ unit(belief.vector)) ** 3
        gain = _PAYOFF * float(closeness[chosen] - closeness[0])
        polished = Candidate(best, confidence, round(min(score + gain, HIGHEST), 3))
        others = [other for other in worded.candidates if other.prompt != best]
        return replace(
            noted("polished"),
            candidates=[polished, *others],
            asks=tuple(ask for ask in offered.asks[chosen].tolist() if ask != NO_INTENT),
            model_prompt=source,
        )
