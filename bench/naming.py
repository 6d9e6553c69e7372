"""Whether answers name the right change: by their intents, and by their vectors."""

from collections.abc import Sequence

import numpy as np

from ..index.intents.arrays import are_kin, padded
from ..index.intents.asked import asked
from ..index.vectors.arithmetic import unit

_PARTS = 5
_RIVALS = 19


def names_an_intent(answers: Sequence[str], truths: Sequence[str]) -> list[bool | None]:
    """Whether each answer shares a family of intents with its true prompt.

    The entry is None where the true prompt has no known intent.
    """
    said, meant = (padded([asked(text).intents for text in texts]) for texts in (answers, truths))
    return [
        bool(are_kin(answer, truth)) if asked(text).intents else None
        for answer, truth, text in zip(said, meant, truths, strict=True)
    ]


def identified(answers: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """For each answer, the chance that it is nearer its true prompt than 19 others of the table.

    Both arguments are (rows, dimensions) scorer vectors, and the result is (rows,). Answers and
    prompts are each centred on their own mean, so a vague or constant answer earns nothing. A
    random guess earns 5%.
    """
    distinct, own = np.unique(truths.round(4), axis=0, return_inverse=True)
    directions, rivals = unit(distinct - truths.mean(axis=0)), max(len(distinct) - 1, 1)
    beaten = []
    for answer, row in zip(answers - answers.mean(axis=0), own.ravel(), strict=True):
        likeness = directions @ answer
        beaten.append(np.count_nonzero(likeness < likeness[row] - 1e-6))
    return (np.array(beaten) / rivals) ** _RIVALS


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
