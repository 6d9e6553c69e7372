"""Spend a time limit evenly over the rows."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from .findings import Finding
from .recoverer import Options, Recoverer
from .results import Recovery
from .workers import piece_rows


@dataclass
class Pace:
    """Lowers the effort, and drops polish, so that every row is answered before a deadline."""

    options: Options
    deadline: float | None
    rows_left: int
    call_seconds: float = 0.1  # a guess on the slow side, until it is measured
    polish_seconds: float = 1
    row_seconds: float = 0.01

    def answers(
        self, recoverer: Recoverer, rows: Iterable[tuple[Finding, str | None]]
    ) -> Iterator[Recovery]:
        """For findings and their hints. A deadline on a CPU is checked after every row."""
        size, remaining = 1, iter(rows)
        searches = self.options.calls and not self.options.polisher
        if searches and (self.deadline is None or recoverer.scorer.runtime.on_gpu):
            size = piece_rows(self.options, polish=False)
        while some := list(islice(remaining, size)):
            findings, hints = zip(*some, strict=True)
            options, before = self._affordable(), time.monotonic()
            results = recoverer.answer(findings, options, hints)
            each = (time.monotonic() - before) / len(some)
            if options.polisher:
                self.polish_seconds = max(self.polish_seconds, each)
            elif options.calls > 1 and any(finding.belief for finding in findings):
                self.call_seconds += (1 - 0.8 ** len(some)) * (
                    each / options.calls - self.call_seconds
                )
            self.rows_left -= len(some)
            yield from results

    def _affordable(self) -> Options:
        if self.deadline is None:
            return self.options
        # A tenth of the time, and a second, are kept for writing and for bad luck.
        left = 0.9 * (self.deadline - time.monotonic() - 1)
        spare = left / max(self.rows_left, 1) - self.row_seconds
        return replace(
            self.options,
            polisher=self.options.polisher if spare >= self.polish_seconds else None,
            effort=min(self.options.calls, max(int(spare / self.call_seconds), 0)),
        )
