"""Find where a log's instruction changed, by binary segmentation."""

from typing import NamedTuple

import numpy as np

from ...index.progress import check_stop
from ...index.vectors.permutation import best_split
from .contrast import Contrast
from .findings import Difference

FEWEST_ROWS = 5  # the fewest rows in a period
# Each stretch is tested anew, so the level is stricter than that of one comparison.
_SIGNIFICANT = 0.02
# An effect under this many standard deviations is no change, however long the log: tools drift.
_DRIFT = 0.3
# The most rows that are compared on each side of a change, and the most changes that are found.
_MOST_COMPARED, _MOST_CHANGES = 1_000, 30
_NO_TWINS = np.zeros((0, 2), np.int64)


class ChangePoint(NamedTuple):
    at: int  # the first row after the change
    p_value: float
    differences: list[Difference]


def change_points(contrast: Contrast) -> list[ChangePoint]:
    """Find the points where the instruction changed, in order. The rows must be in log order."""
    count = len(contrast.values)
    found, stretches = {}, [(0, count)]
    while stretches and len(found) < _MOST_CHANGES:
        check_stop()
        start, end = stretches.pop(0)
        if end - start < 2 * FEWEST_ROWS:
            continue
        split = best_split(contrast.values[start:end], FEWEST_ROWS)
        at = start + split.at
        if split.p_value(_DRIFT) < _SIGNIFICANT:
            slack = contrast.topic_slack(np.arange(start, at), np.arange(at, end))
            if (p_value := split.p_value(max(slack, _DRIFT))) < _SIGNIFICANT:
                found[at] = p_value
                stretches += (start, at), (at, end)
    bounds, points = [0, *sorted(found), count], []
    for start, at, end in zip(bounds, bounds[1:], bounds[2:], strict=False):
        sides = [np.arange(start, at)[-_MOST_COMPARED:], np.arange(at, end)[:_MOST_COMPARED]]
        names = ["The period before", "This period"]
        _, differences = contrast.compare(sides, names, _NO_TWINS, contrast.topic_slack(*sides))
        points.append(ChangePoint(at, found[at], differences))
    return points
