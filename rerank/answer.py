"""An answer on its way through the last stages: wording, polish and decoding."""

from dataclasses import dataclass, field

import numpy as np

from ..index.pair import Pair


@dataclass(frozen=True)
class Candidate:
    prompt: str
    confidence: float  # the probability that it is usable
    expected_score: float = 0.0  # the expected score: the cubed cosine to the true prompt


@dataclass(kw_only=True)
class Answer:
    pair: Pair  # for a group, its first pair that shows a rewrite
    candidates: list[Candidate]  # readable, best first
    vector: np.ndarray  # the first candidate's compact vector, or an approximation of it
    note: str = ""
    asks: tuple[int, ...] = ()  # the intents of the first candidate
    readings: dict[tuple[int, str], float] = field(default_factory=dict)  # as in `Beliefs`
    is_plain: bool = False  # whether the first candidate asks for nothing beyond those intents
    stored: bool = False  # whether the bank holds this very pair
    read_prompt: str = ""  # the answer, if its specifics were read off the pair
    model_prompt: str = ""  # the language model's prompt, if the answer was made from it
    hint: str = ""  # another model's guess
    decoded: str = ""  # leaderboard mode's text, which stands in for the readable answer
