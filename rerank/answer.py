"""An answer on its way through the last stages: wording, polish and decoding."""

from dataclasses import dataclass

from ..index.text.pair import Pair
from .fusion import Belief


@dataclass(frozen=True)
class Candidate:
    prompt: str
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Answer:
    pair: Pair  # of a group, the first that shows something
    belief: Belief | None  # None if no pair shows anything
    candidates: list[Candidate]  # readable, best first
    note: str = ""
    stored: bool = False  # whether the bank holds this very pair
    slot_prompt: str = ""  # the answer, if it was read off the pair
    model_prompt: str = ""  # a language model's own prompt, if the answer took from it
    hint: str = ""  # another model's guess
    decoded: str = ""  # leaderboard mode's text, which stands in for the readable answer
