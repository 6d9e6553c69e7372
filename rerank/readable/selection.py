"""Which of a belief's candidates make the answer and its alternatives."""

import numpy as np

from ...index.vectors.arithmetic import top, unit
from ..fusion import Belief

# The weight of a candidate's log-probability against its expected score. Higher names the change
# more often, and scores less. Tuned with `bench quality` on the dev files.
_NAMING_IF_OPEN, _NAMING_IF_CLOSED = 0.008, 0.5


def ranking(belief: Belief, is_open: bool) -> np.ndarray:
    """The candidates, best first, for a readable answer.

    Closeness to the vector is the expected score, which alone would favour vague prompts.
    Probability favours the prompt that names the change, and decides in a closed set.
    """
    closeness = (belief.vectors @ unit(belief.vector)) ** 3
    naming = _NAMING_IF_OPEN if is_open else _NAMING_IF_CLOSED
    merit = closeness + naming * np.log(belief.probabilities + 1e-9)
    return top(merit, len(merit))


def distinct(belief: Belief, order: np.ndarray, mean: np.ndarray, count: int) -> list[int]:
    """The best candidates that differ in meaning."""
    if count == 1:
        return [int(order[0])]
    directions = unit(belief.vectors[order] - mean)
    chosen = [0]
    likeness = directions @ directions[0]
    for _ in range(count - 1):
        # A likeness of one between two texts means that the scorer can read neither.
        free = (likeness < 0.5) | (likeness > 0.9999)
        free[chosen] = False
        if not free.any():
            break
        chosen.append(int(free.argmax()))
        likeness = np.maximum(likeness, directions @ directions[chosen[-1]])
    return order[chosen].tolist()
