"""Whether answers name the right change, by the product's own reading of both prompts."""

from collections.abc import Sequence

import numpy as np

from ..index.bank.intent_index import are_kin, padded
from ..index.intents.asked import asked

_PARTS = 5


def names_an_intent(answers: Sequence[str], truths: Sequence[str]) -> list[bool | None]:
    """None where the true prompt has no known intent."""
    said, meant = (padded([asked(text).intents for text in texts]) for texts in (answers, truths))
    return [
        bool(are_kin(answer, truth)) if asked(text).intents else None
        for answer, truth, text in zip(said, meant, truths, strict=True)
    ]


def calibration(confidences: Sequence[float], right: Sequence[bool | None]) -> str:
    """The mean confidence against the share right, from the least sure fifth to the surest."""
    rows = sorted(
        ((c, r) for c, r in zip(confidences, right, strict=True) if r is not None),
        key=lambda row: row[0],
    )
    if len(rows) < _PARTS:
        return "too few rows"
    parts = np.array([part.mean(axis=0) for part in np.array_split(np.array(rows), _PARTS)])
    each = ", ".join(f"{confidence:.2f}: {share:.0%}" for confidence, share in parts)
    return f"{each}; mean gap {np.abs(parts[:, 0] - parts[:, 1]).mean():.3f}"
