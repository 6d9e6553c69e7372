"""Prompts' intents as arrays, and the intents' own wordings."""

from collections.abc import Sequence

import numpy as np

from .asked import MOST_INTENTS
from .table import FAMILY, INTENTS, NO_INTENT

WORDINGS = [wording for intent in INTENTS for wording in intent.wordings]
FIRST_WORDING = np.cumsum([0, *(len(intent.wordings) for intent in INTENTS)])  # by intent


def wording_texts() -> list[str]:
    return [wording.replace("{}", "this text") + "." for wording in WORDINGS]


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    full = [[*row, *[NO_INTENT] * (MOST_INTENTS - len(row))] for row in rows]
    return np.array(full, np.int16).reshape(-1, MOST_INTENTS)


def indicators(asks: np.ndarray) -> np.ndarray:
    """A row of ones and zeros by intent. To ask for an intent is to ask for its family."""
    marks = np.zeros((len(asks), NO_INTENT + 1), np.float32)
    np.put_along_axis(marks, np.hstack([asks, FAMILY[asks]]), 1, axis=1)
    return marks[:, :NO_INTENT]


def are_kin(asks: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each row of intents, whether it shares a family with the one `other`."""
    return (FAMILY[asks][..., None] == FAMILY[other[other != NO_INTENT]]).any(axis=(-2, -1))
