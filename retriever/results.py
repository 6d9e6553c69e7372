"""What a recovery returns."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import islice
from typing import Any

import polars as pl

from ..index.bank.pair_index import KnownPair
from ..index.columns import PROMPT
from ..index.pair import EMPTY, ERROR, REFUSAL, TOO_LONG, UNCHANGED
from ..rerank.answer import Answer, Candidate
from ..rerank.confidence import GUESS, in_words
from ..rerank.evidence.report import Evidence
from .groups import Group
from .markup import fragment, marked_pair, table

_CUT_OFF = "cut off: the reply stops early, so its length says nothing of the prompt"
_SHOWS_NOTHING = {
    EMPTY: "One of the two texts is empty.",
    UNCHANGED: "The rewrite is the same as the original.",
    REFUSAL: "The reply is a refusal, not a rewrite.",
    ERROR: "One of the two texts is an error message or a placeholder.",
    TOO_LONG: f"One of the two is a {TOO_LONG}.",
}


@dataclass(frozen=True)
class Recovery:
    """The answer for one pair, or for a group of pairs that share a prompt."""

    prompt: str
    confidence: float  # the probability that it is usable; 0 for a pair that shows nothing
    confidence_in_words: str
    note: str
    candidates: list[Candidate]  # the readable answer, then others that differ in intent
    problem: str = ""  # why the pair shows nothing, if it does not
    expected_score: float = 0.0  # the expected cos³ to the true prompt
    left_out: dict[int, str] = field(default_factory=dict)  # a group's unused pairs: position → why
    _asks: tuple[int, ...] = field(repr=False, default=())
    _texts: tuple[str, str] = field(repr=False, default=("", ""))
    _neighbours: Iterable[KnownPair] = field(repr=False, compare=False, default=())

    @classmethod
    def from_problem(cls, problem: str, prompt: str) -> "Recovery":
        return cls(prompt, 0.0, "the pair shows nothing", _SHOWS_NOTHING[problem], [], problem)

    @classmethod
    def from_answer(cls, answer: Answer, group: Group, examples: Iterable[KnownPair]) -> "Recovery":
        best = answer.candidates[0]
        words = in_words(best.confidence)
        note = answer.note or (words if words == GUESS else "")
        return cls(
            prompt=answer.decoded or best.prompt,
            confidence=best.confidence,
            confidence_in_words=words,
            note="; ".join(filter(None, [note, _CUT_OFF * group.cut_off, _left_out(group)])),
            candidates=answer.candidates,
            expected_score=best.expected_score,
            _asks=answer.asks,
            left_out=group.left_out,
            _texts=group.texts,
            _neighbours=examples,
        )

    @cached_property
    def evidence(self) -> Evidence:
        """What supports the answer. It is computed on first use, since tables do not need it."""
        return Evidence.from_texts(*self._texts, self._asks, tuple(self._neighbours))

    def led_by(self, prompt: str, confidence: float) -> "Recovery":
        """A copy with another prompt as its answer. No alternative's confidence exceeds its own."""
        first, *others = self.candidates
        others = [replace(c, confidence=min(c.confidence, confidence)) for c in others]
        return replace(
            self,
            prompt=prompt,
            confidence=confidence,
            confidence_in_words=in_words(confidence),
            note=self.note.removeprefix(GUESS).lstrip("; "),
            candidates=[replace(first, prompt=prompt, confidence=confidence), *others],
        )

    def _repr_html_(self) -> str:
        facts = [f"Confidence {self.confidence:.2f}, {self.confidence_in_words}"]
        facts += [self.note] * (self.note not in ("", self.confidence_in_words))
        others = ((other.prompt, f"{other.confidence:.2f}") for other in self.candidates[1:])
        blocks = [
            f"<h2>{escape(self.prompt)}</h2><p>{escape('; '.join(facts))}</p>",
            f"<p>{escape(' · '.join(self.evidence.changes))}</p>",
            marked_pair(*self._texts) * (not self.problem),
            table(["Or else", "Confidence"], others),
        ]
        return fragment(["".join(blocks)])

    def to_dict(self) -> dict[str, Any]:
        return {
            "prompt": self.prompt,
            "confidence": self.confidence,
            "confidence_in_words": self.confidence_in_words,
            "expected_score": self.expected_score,
            "note": self.note,
            "candidates": [asdict(candidate) for candidate in self.candidates],
            "evidence": asdict(self.evidence),
        }


def _left_out(group: Group) -> str:
    if not group.left_out:
        return ""
    named = [f"pair {position + 1} ({why})" for position, why in islice(group.left_out.items(), 5)]
    more = f" and {len(group.left_out) - 5:,} more" * (len(group.left_out) > 5)
    return f"left out of the group: {', '.join(named)}{more}"


def answer_columns(
    results: Sequence[Recovery], mode: str, top: int, expected_score: bool = False
) -> pl.DataFrame:
    """The columns of a table of answers, without the id. Alternatives are numbered from 2."""
    readable = mode == "readable"
    columns = [pl.Series(PROMPT, [result.prompt for result in results], pl.String)]
    if readable:
        columns.append(pl.Series("confidence", [r.confidence for r in results], pl.Float64))
        columns.append(pl.Series("note", [result.note for result in results], pl.String))
    if expected_score:
        scores = [result.expected_score for result in results]
        columns.append(pl.Series("expected_score", scores, pl.Float64))
    for position in range(1, top):
        others = [r.candidates[position] if position < len(r.candidates) else None for r in results]
        prompts = [c and c.prompt for c in others]
        confidences = [c and c.confidence for c in others]
        columns.append(pl.Series(f"{PROMPT}_{position + 1}", prompts, pl.String))
        if readable:
            columns.append(pl.Series(f"confidence_{position + 1}", confidences, pl.Float64))
    return pl.DataFrame(columns)
