"""Word a belief as prompts that a person could have typed."""

from dataclasses import dataclass, replace

import numpy as np

from ...index.bank.prompt_index import PromptIndex
from ...index.intents.table import NO_INTENT
from ...index.text.kind import kind_of
from ...index.text.pair import EMPTY, REFUSAL, TOO_LONG, UNCHANGED, Pair
from ..answer import Answer, Candidate
from ..confidence import UNRELATED, Confidence
from ..expected_score import ExpectedScore
from ..foreign import DEFAULT_FALSE_ALARMS
from ..fusion import Belief, Candidates
from .proposals import propose, read_off
from .selection import distinct, ranking

# How much further from the mean prompt a group's answer may lie: more specific, and riskier.
# Tuned with `bench quality` on gemma_dev.
_GROUP_LEAD = 0.3
_SPARE_FAMILIES = 3  # proposed beyond the alternatives wanted, since one answer can take three
_SHOWS_NOTHING = {
    EMPTY: "One of the two texts is empty.",
    UNCHANGED: "The rewrite is the same as the original.",
    REFUSAL: "The reply is a refusal, not a rewrite.",
    TOO_LONG: f"One of the two is a {TOO_LONG}.",
}
FOREIGN = "none of the bank's prompts: this is only the nearest"
_IF_FOREIGN, _IF_UNLIKE = 0.1, 0.4  # the most confidence, with and without the flag
_UNRELATED = "unrelated: the rewrite does not seem to be one of this original"


@dataclass(frozen=True)
class Wording:
    confidence: Confidence
    expected_score: ExpectedScore
    prompts: PromptIndex
    open: bool  # whether an answer may be one that the bank does not hold

    def __call__(
        self, belief: Belief | None, pair: Pair, count: int, false_alarms: float
    ) -> Answer:
        if belief is None:
            medoid = Candidate(self.prompts.medoid, 0.0, 0.0)
            note, mean = _SHOWS_NOTHING[pair.problem], self.prompts.pca.mean
            return Answer(pair=pair, belief=None, candidates=[medoid], vector=mean, note=note)
        names_kind = self.open and self.prompts.intents.names_kinds and belief.pairs == 1
        kind = kind_of(pair.original) if names_kind else "text"
        chosen = choose(belief, self.prompts, self.open, kind, count)
        # No alternative is likelier than the answer that was put before it.
        confidences = self.confidence(belief, chosen, self.open)
        is_foreign = not self.open and belief.typicality <= false_alarms
        unlike = not self.open and belief.typicality <= DEFAULT_FALSE_ALARMS
        most = min(confidences[0], _IF_FOREIGN if is_foreign else _IF_UNLIKE if unlike else 1)
        confidences = np.minimum(confidences, most).tolist()
        scores = self.expected_score(belief, chosen).tolist()
        best, *others = (
            Candidate(prompt, round(confidence, 3), round(score, 3))
            for prompt, confidence, score in zip(chosen.prompts, confidences, scores, strict=True)
        )
        read, asks = read_off(belief), chosen.asks[0]
        is_stated = read.get(NO_INTENT) == best.prompt
        is_read = is_stated or any(
            read[intent].partition("{}")[2].strip(" ") in best.prompt
            for intent in read.keys() & set(asks[asks != NO_INTENT].tolist())
        )
        notes = [
            _UNRELATED * (belief.unrelated > UNRELATED),
            FOREIGN * is_foreign,
            "read from the pair: the reply says so" * is_stated,
        ]
        return Answer(
            pair=pair,
            belief=belief,
            candidates=[best, *sorted(others, key=lambda other: -other.confidence)],
            vector=chosen.vectors[0],
            note="; ".join(filter(None, notes)),
            asks=tuple(asks[asks != NO_INTENT].tolist()),
            stored=bool(chosen.stored[0]),
            read_prompt=best.prompt if is_read and self.open else "",
        )


def choose(
    belief: Belief, prompts: PromptIndex, is_open: bool, kind: str = "text", count: int = 1
) -> Candidates:
    """The answer and then its alternatives, from what was fetched and what can be proposed."""
    candidates, mean = belief.candidates, prompts.pca.mean
    if is_open:
        proposed = propose(belief, prompts, kind, count + _SPARE_FAMILIES)
        candidates = Candidates.joined([candidates, proposed])
    # Each pair's vector leans to the mean prompt. Several pairs together need lean less.
    lead = _GROUP_LEAD * (1 - 1 / belief.pairs) * (belief.vector - mean)
    order = ranking(replace(belief, vector=belief.vector + lead), candidates, is_open)
    return candidates.take(np.array(distinct(candidates, order, mean, count, is_open)))
