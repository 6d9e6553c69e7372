"""Word a belief as prompts that a person could have typed."""

from dataclasses import dataclass

import numpy as np

from ...index.bank.prompt_index import PromptIndex
from ...index.intents.table import NO_INTENT
from ...index.text.kind import kind_of
from ...index.text.pair import EMPTY, ERROR, REFUSAL, TOO_LONG, UNCHANGED, Pair
from ..answer import Answer, Candidate
from ..candidates import Source
from ..confidence import UNRELATED, Confidence
from ..expected_score import ExpectedScore
from ..foreign import DEFAULT_FALSE_ALARMS
from ..fusion import Belief, pooled
from .choice import Chooser

_SHOWS_NOTHING = {
    EMPTY: "One of the two texts is empty.",
    UNCHANGED: "The rewrite is the same as the original.",
    REFUSAL: "The reply is a refusal, not a rewrite.",
    ERROR: "One of the two texts is an error message or a placeholder.",
    TOO_LONG: f"One of the two is a {TOO_LONG}.",
}
FOREIGN = "none of the bank's prompts: this is only the nearest"
_IF_FOREIGN, _IF_UNLIKE = 0.1, 0.4  # the most confidence, with and without the flag
_UNRELATED = "unrelated: the rewrite does not seem to be one of this original"
_READ_OFF = Source.CHECK, Source.STATED


@dataclass(frozen=True)
class Wording:
    chooser: Chooser
    confidence: Confidence
    expected_score: ExpectedScore
    prompts: PromptIndex
    open: bool  # whether an answer may be one that the bank does not hold

    def answer(self, belief: Belief | None, pair: Pair, count: int, false_alarms: float) -> Answer:
        if belief is None:
            medoid = Candidate(self.prompts.medoid, 0.0, 0.0)
            note, mean = _SHOWS_NOTHING[pair.problem], self.prompts.mean
            return Answer(pair=pair, belief=None, candidates=[medoid], vector=mean, note=note)
        names_kind = self.open and self.chooser.names_kinds and belief.pairs == 1
        kind = kind_of(pair.original) if names_kind else "text"
        choice = self.chooser.choose(pooled(belief), self.open, kind, count)
        chosen, confidences = choice.candidates, self.confidence.predict(belief, choice)
        is_foreign = not self.open and belief.typicality <= false_alarms
        unlike = not self.open and belief.typicality <= DEFAULT_FALSE_ALARMS
        # No alternative is likelier than the answer that was put before it.
        most = min(confidences[0], _IF_FOREIGN if is_foreign else _IF_UNLIKE if unlike else 1)
        confidences = np.minimum(confidences, most).tolist()
        scores = self.expected_score.predict(belief, chosen).tolist()
        best, *others = (
            Candidate(prompt, round(confidence, 3), round(score, 3))
            for prompt, confidence, score in zip(chosen.prompts, confidences, scores, strict=True)
        )
        asks, source = chosen.asks[0], chosen.sources[0]
        notes = [
            _UNRELATED * (belief.unrelated > UNRELATED),
            FOREIGN * is_foreign,
            "read from the pair: the reply says so" * bool(source == Source.STATED),
        ]
        return Answer(
            pair=pair,
            belief=belief,
            candidates=[best, *sorted(others, key=lambda other: -other.confidence)],
            vector=chosen.vectors[0],
            note="; ".join(filter(None, notes)),
            asks=tuple(asks[asks != NO_INTENT].tolist()),
            is_plain=source in (Source.INTENTS, Source.CHECK) or bool(chosen.only_intents[0]),
            stored=bool(chosen.stored[0]),
            read_prompt=best.prompt if source in _READ_OFF else "",
        )
