"""Prompts' intents as arrays, and the intents' own wordings."""

from collections.abc import Sequence

import numpy as np

from .asked import MOST_INTENTS
from .table import FAMILY, INTENTS, NO_INTENT

WORDINGS = [wording for intent in INTENTS for wording in intent.wordings]
# For each intent, the position of its first wording in WORDINGS. The last entry is their total.
FIRST_WORDING = np.cumsum([0, *(len(intent.wordings) for intent in INTENTS)])


def wording_texts() -> list[str]:
    return [wording.replace("{}", "this text") + "." for wording in WORDINGS]


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Lists of intent ids as an array of shape (rows, MOST_INTENTS), padded with NO_INTENT."""
    full = [[*row, *[NO_INTENT] * (MOST_INTENTS - len(row))] for row in rows]
    return np.array(full, np.int16).reshape(-1, MOST_INTENTS)


def indicators(asks: np.ndarray) -> np.ndarray:
    """Turn intent ids (rows, slots) into multi-hot rows (rows, intents), marking families too."""
    marks = np.zeros((len(asks), NO_INTENT + 1), np.float32)
    np.put_along_axis(marks, np.hstack([asks, FAMILY[asks]]), 1, axis=1)
    return marks[:, :NO_INTENT]


def are_kin(asks: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether each row of the intent ids `asks` shares a family with any id in `other`.

    `asks` is (rows, slots), `other` is (ids,), and the result is (rows,).
    """
    return (FAMILY[asks][..., None] == FAMILY[other[other != NO_INTENT]]).any(axis=(-2, -1))
