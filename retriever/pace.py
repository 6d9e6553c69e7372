"""Spend a time limit evenly over the rows."""

import time
from dataclasses import dataclass, replace

from .findings import Finding
from .recoverer import Options, Recoverer
from .results import Recovery


@dataclass
class Pace:
    """Lowers the effort, and drops polish, so that every row is answered before a deadline."""

    options: Options
    deadline: float | None
    rows_left: int
    call_seconds: float = 0.1  # a guess on the slow side, until it is measured
    polish_seconds: float = 1
    row_seconds: float = 0.01

    def answer(self, recoverer: Recoverer, finding: Finding, hint: str | None) -> Recovery:
        options, before = self.options, time.monotonic()
        if self.deadline is not None:
            # A tenth of the time, and a second, are kept for writing and for bad luck.
            spare = 0.9 * (self.deadline - before - 1) / max(self.rows_left, 1) - self.row_seconds
            if spare < self.polish_seconds:
                options = replace(options, polisher=None)
            options = replace(
                options, effort=min(options.calls, max(int(spare / self.call_seconds), 0))
            )
        result = recoverer.answer(finding, options, hint)
        if options.polisher:
            self.polish_seconds = max(self.polish_seconds, time.monotonic() - before)
        elif options.calls > 1 and finding.belief:
            self.call_seconds += 0.2 * (
                (time.monotonic() - before) / options.calls - self.call_seconds
            )
        self.rows_left -= 1
        return result
