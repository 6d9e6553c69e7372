"""Checks: what a pair's aligned edits prove or disprove.

To add one, write a function in the file of its topic, name it in an intent's row, and raise
FIT_VERSION: the reranker learns how far to trust it.
"""

from dataclasses import dataclass

import numpy as np

from ...text.pair import Pair
from ..asked import asked
from ..table import INTENTS
from . import grammar, layout, wording
from .finding import UNKNOWN, Edits, Finding

_FUNCTIONS = vars(grammar) | vars(layout) | vars(wording)
NAMES = sorted({intent.check for intent in INTENTS} - {""})
_CHECKS = [_FUNCTIONS[name] for name in NAMES]
# By intent. The position past the last check stands for none.
CHECK_OF = np.array([[*NAMES, ""].index(intent.check) for intent in INTENTS])
OF_GRAMMAR = np.array([*(intent.check in vars(grammar) for intent in INTENTS), False])


def run_checks(edits: Edits) -> list[Finding]:
    """In the order of NAMES, and then one for the intents that have no check."""
    return [check(edits) for check in _CHECKS] + [UNKNOWN]


def disproves(pair: Pair, prompt: str) -> bool:
    """Whether the prompt asks for something that the rewrite plainly lacks."""
    findings = run_checks(Edits(pair.original, pair.rewritten))
    return any(findings[CHECK_OF[intent]].strength < 0 for intent in asked(prompt).intents)


@dataclass(frozen=True)
class Checked:
    """What the later stages keep of a pair's findings."""

    strengths: np.ndarray  # by check
    kept: float  # the share of the original's tokens; the more, the less a finding is by chance
    wordings: dict[int, str]  # by intent, where its check has a more exact one

    @classmethod
    def of(cls, edits: Edits) -> "Checked":
        findings = run_checks(edits)
        strengths = np.array([finding.strength for finding in findings], np.float32)
        wordings = {
            int(intent): finding.wording
            for check, finding in enumerate(findings)
            if finding.wording
            for intent in np.flatnonzero(check == CHECK_OF)
        }
        return cls(strengths, edits.kept, wordings)


UNCHECKED = Checked(np.zeros(len(NAMES) + 1, np.float32), 0, {})
