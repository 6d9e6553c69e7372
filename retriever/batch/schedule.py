"""Spend a time limit evenly over the rows."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ..groups import Group
from ..options import Options
from ..pipeline import Pipeline
from ..results import Recovery


@dataclass
class Schedule:
    """Lowers the effort, and drops polish, so that every row is answered before a deadline."""

    options: Options
    deadline: float | None
    rows_left: int = 0
    call_seconds: float = 0.1  # a guess on the slow side, until it is measured
    polish_seconds: float = 1
    row_seconds: float = 0.01

    def answers(self, pipeline: Pipeline, groups: Sequence[Group]) -> Iterator[Recovery]:
        remaining, rows_a_group = iter(groups), sum(map(len, groups)) / max(len(groups), 1)
        while True:
            options, before = self._affordable(rows_a_group), time.monotonic()
            # On a CPU, slow rows gain nothing from batching, so check the time after each one.
            searches = self.deadline and options.calls and not pipeline.scorer.runtime.on_gpu
            size = 1 if options.polisher or searches else options.batch_size
            if not (batch := list(islice(remaining, size))):
                return
            results = pipeline.run(batch, options)
            each = (time.monotonic() - before) / len(batch)
            if options.polisher:
                self.polish_seconds = max(self.polish_seconds, each)
            elif options.calls > 1 and not all(result.problem for result in results):
                error = each / options.calls - self.call_seconds
                self.call_seconds += (1 - 0.8 ** len(batch)) * error
            self.rows_left -= sum(map(len, batch))
            yield from results

    def _affordable(self, rows_a_group: float) -> Options:
        if self.deadline is None:
            return self.options
        # Reserve one second and a tenth of the time for writing the output and for delays.
        left = 0.9 * (self.deadline - time.monotonic() - 1)
        spare = (left / max(self.rows_left, 1) - self.row_seconds) * rows_a_group
        calls = min(self.options.calls, max(int(spare / self.call_seconds), 0))
        return replace(
            self.options,
            polisher=self.options.polisher if spare >= self.polish_seconds else None,
            effort=calls if self.options.calls else self.options.effort,
        )
