"""Checks: what a pair's aligned edits prove or disprove.

To add one, write a function in the file of its topic, name it in an intent's row, and raise
FIT_VERSION. To predict intents, a check runs only on pairs for which the encoder finds its intent
probable. To gather evidence, every check runs.
"""

from collections.abc import Iterable

import numpy as np

from ....index.intents.asked import asked
from ....index.intents.table import INTENTS
from ....index.pair import Pair
from . import grammar, layout, wording
from .finding import UNKNOWN, Edits, Finding

_FUNCTIONS = vars(grammar) | vars(layout) | vars(wording)
NAMES = sorted({intent.check for intent in INTENTS} - {""})
_CHECKS = [_FUNCTIONS[name] for name in NAMES]
# Each intent's check, as a position in NAMES. An intent with no check has len(NAMES).
CHECK_OF = np.array([[*NAMES, ""].index(intent.check) for intent in INTENTS])


def run_checks(edits: Edits) -> list[Finding]:
    """Every check's finding, in the order of NAMES, and then UNKNOWN for intents with no check."""
    return [check(edits) for check in _CHECKS] + [UNKNOWN]


def check_intents(edits: Edits, intents: Iterable[int]) -> dict[int, Finding]:
    """The findings of those intents that have a check."""
    checks = {intent: int(CHECK_OF[intent]) for intent in intents if INTENTS[intent].check}
    findings = {check: _CHECKS[check](edits) for check in set(checks.values())}
    return {intent: findings[check] for intent, check in checks.items()}


def disproves(pair: Pair, prompt: str) -> bool:
    """Whether the prompt asks for something that the rewrite plainly lacks."""
    findings = check_intents(Edits(pair.original, pair.rewritten), asked(prompt).intents)
    return any(finding.strength < 0 for finding in findings.values())
