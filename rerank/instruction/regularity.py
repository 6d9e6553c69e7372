"""A regularity that pairs may share, and the odds that an instruction asked for it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...index.intents.checks import Edits
from ...index.text.pair import Pair

# A model obeys an instruction about eleven times in twelve. What rewrites do anyway differs from
# one table to the next, so its share is only as sure as if it had been counted on a few pairs.
_OBEYED, _SLIPPED, _USUAL_PAIRS = 11, 1, 8
MOSTLY = 0.74  # the share of the pairs that could show a part, and must
_FEWEST = 0.25  # of all pairs; among many, some rare word always happens to go


@dataclass(frozen=True)
class Observed:
    pair: Pair
    intents: np.ndarray  # each one's probability

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.pair.original, self.pair.rewritten)


@dataclass(frozen=True)
class Regularity:
    wording: str  # a clause of an instruction, with {} for "this text"
    holds: Callable[[Observed], bool | None]  # None where a pair cannot show it
    usual: float = 0.1  # the share of rewrites that do this unasked
    odds: float = 0.2  # that an instruction asks for it, before any pair is seen
    topic: str = ""  # an instruction takes one regularity of a topic
    implied_by: str = ""  # topics and families of intents that make it go without saying

    def confidence(self, pairs: Sequence[Observed]) -> float:
        """Zero, unless most of the pairs that could show it do."""
        verdicts = [verdict for verdict in map(self.holds, pairs) if verdict is not None]
        yes, no = sum(verdicts), len(verdicts) - sum(verdicts)
        if yes < max(2, _FEWEST * len(pairs)) or yes < MOSTLY * len(verdicts):
            return 0.0
        usual = min(max(self.usual, 0.01), 0.95)
        asked = _log_likelihood(yes, no, _OBEYED, _SLIPPED)
        unasked = _log_likelihood(yes, no, usual * _USUAL_PAIRS, (1 - usual) * _USUAL_PAIRS)
        return 1 / (1 + math.exp(unasked - asked) / self.odds)


Found = tuple[Regularity, float]  # with its confidence


def _log_likelihood(yes: int, no: int, a: float, b: float) -> float:
    """Beta-binomial."""

    def log_beta(x: float, y: float) -> float:
        return math.lgamma(x) + math.lgamma(y) - math.lgamma(x + y)

    return log_beta(yes + a, no + b) - log_beta(a, b)


def share(verdicts: Sequence[bool]) -> float:
    return sum(verdicts) / max(len(verdicts), 1)


def listed(items: Sequence[str], link: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {link} {last}" if first else last
