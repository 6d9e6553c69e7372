"""The processes that answer many pairs.

One process already runs the encoder on all cores, or on the GPU. Workers are for the rest, which
is Python and keeps to one core in each.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, TypeVar, cast

from ...index.models.runtime import cores
from ..options import Options
from .shared_gpu import Engine, lend

Result = TypeVar("Result")

WORTH_WORKERS = 4.0  # seconds of work on one core; a worker takes about two to start


def count_workers(recoverer: Engine, options: Options, rows: int) -> int:
    """How many to start. llama.cpp takes all cores by itself."""
    if options.polisher or rows * options.serial_seconds < WORTH_WORKERS:
        return 1
    # Workers open the banks for themselves, so they cannot answer from one as it was.
    return cores() if all(bank.is_current for bank in recoverer.pipeline.banks) else 1


def in_workers(
    work: Callable[..., Result], recoverer: Engine, jobs: Iterable[tuple[Any, ...]], count: int
) -> Iterator[Result]:
    """`work(recoverer, *job)` for each job, in order."""
    from joblib import Parallel, delayed

    workers = Parallel(count, return_as="generator", initializer=_follow, initargs=[os.getpid()])
    on_gpu = recoverer.device != "cpu" and recoverer.pipeline.encoder.runtime.on_gpu
    with lend(recoverer) if on_gpu else nullcontext(recoverer) as sent:
        yield from cast(Iterator[Result], workers(delayed(work)(sent, *job) for job in jobs))


def _follow(parent: int) -> None:
    """End this worker with its parent, which cannot end it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
