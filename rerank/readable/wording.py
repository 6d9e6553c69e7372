"""Word a belief as prompts that a person could have typed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...index.intents.asked import about
from ...index.intents.table import NO_INTENT
from ...index.pair import Pair
from ..answer import Answer, Candidate
from ..beliefs import Beliefs
from ..candidates import Candidates, Source
from ..confidence import UNRELATED, Confidence
from ..foreign import DEFAULT_FALSE_ALARMS
from ..text_kind import kind_of
from .choice import Chooser
from .expected_score import ExpectedScore

FOREIGN = "none of the bank's prompts: this is only the nearest"
# Caps on the confidence for a pair that is unlike a closed bank's: the first if it is flagged as
# foreign, the second if only the default false-alarm rate would flag it.
_IF_FOREIGN, _IF_UNLIKE = 0.1, 0.4
_UNRELATED = "unrelated: the rewrite does not seem to be one of this original"
_READ_OFF = Source.CHECK, Source.STATED
_OUR_WORDS = Source.INTENTS, Source.CHECK


@dataclass(frozen=True)
class Wording:
    chooser: Chooser
    confidence: Confidence
    expected_score: ExpectedScore
    table: Candidates  # the bank's prompts
    open: bool  # whether an answer may be one that the bank does not hold

    def answers(
        self, beliefs: Beliefs, pairs: Sequence[Pair], count: int, false_alarms: float
    ) -> list[Answer]:
        """For each belief, an answer with at most `count` candidates."""
        choice = self.chooser.choose(beliefs, self.table, self.open, count)
        chosen = choice.candidates
        confidences = self.confidence.predict(beliefs, choice.chances, chosen.sources)
        is_foreign = (beliefs.typicality <= false_alarms) & (not self.open)
        if not self.open:
            most = np.where(beliefs.typicality <= DEFAULT_FALSE_ALARMS, _IF_UNLIKE, 1)
            confidences = np.minimum(confidences, np.where(is_foreign, _IF_FOREIGN, most)[:, None])
        # Cap each alternative's confidence at that of the answer, which was ranked above it.
        confidences = np.minimum(confidences, confidences[:, :1])
        figures = np.array([confidences, self.expected_score.predict(beliefs, choice)], float)
        columns = chosen.prompts, chosen.sources, *figures.round(3), choice.exists
        listed = zip(*(column.tolist() for column in columns), strict=True)
        facts = chosen.asks[:, 0], chosen.has_details[:, 0], beliefs.pairs, beliefs.unrelated
        names_kinds, answers = self.open and self.chooser.names_kinds, []
        for row, (asks, has_details, size, unrelated, foreign) in enumerate(
            zip(*(fact.tolist() for fact in (*facts, is_foreign)), strict=True)
        ):
            pair, own = pairs[row], next(listed)
            kind = kind_of(pair) if names_kinds and size == 1 else "text"
            best, *others = (
                Candidate(as_prompt(prompt, source, kind), confidence, score)
                for prompt, source, confidence, score, exists in zip(*own, strict=True)
                if exists
            )
            others = [other for other in others if other.prompt != best.prompt]
            source, asks = own[1][0], tuple(ask for ask in asks if ask != NO_INTENT)
            notes = [
                _UNRELATED * (unrelated > UNRELATED),
                FOREIGN * foreign,
                "read from the pair: the reply says so" * (source == Source.STATED),
            ]
            only_intents = source == Source.STARTER and bool(asks) and not has_details
            answer = Answer(
                pair=pair,
                candidates=[best, *sorted(others, key=lambda other: -other.confidence)],
                vector=chosen.vectors[row, 0],
                note="; ".join(filter(None, notes)),
                asks=asks,
                readings=beliefs.readings[row],
                is_plain=source in _OUR_WORDS or only_intents,
                stored=source == Source.STORED,
                read_prompt=best.prompt if source in _READ_OFF else "",
            )
            answers.append(answer)
        return answers


def as_prompt(prompt: str, source: int, kind: str) -> str:
    """A candidate's final wording, for a text of this `kind`. A user's own prompt is unchanged."""
    if source in _OUR_WORDS:
        return prompt.replace("{}", f"this {kind}", 1) + "."
    return about(prompt, kind) if source == Source.STARTER else prompt
