"""The worker processes that answer many pairs.

One process already runs the encoder on all cores, or on the GPU. Workers speed up the other
stages, which are Python code and so use only one core in each process.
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

WORTH_WORKERS = 4.0  # the fewest seconds of work that justify workers, which take 2 s to start


def count_workers(recoverer: Engine, options: Options, rows: int) -> int:
    """How many processes should answer `rows` pairs. 1 means that no worker is started.

    A job that polishes gets no workers, since llama.cpp uses all cores by itself.
    """
    if options.polisher or rows * options.serial_seconds < WORTH_WORKERS:
        return 1
    # Workers open the banks from disk, so they cannot be used if one has changed since loading.
    return cores() if all(bank.is_current for bank in recoverer.pipeline.banks) else 1


def in_workers(
    work: Callable[..., Result], recoverer: Engine, jobs: Iterable[tuple[Any, ...]], count: int
) -> Iterator[Result]:
    """Yield `work(recoverer, *job)` for each job, in order, computed by `count` workers."""
    from joblib import Parallel, delayed

    workers = Parallel(count, return_as="generator", initializer=_follow, initargs=[os.getpid()])
    on_gpu = recoverer.device != "cpu" and recoverer.pipeline.encoder.runtime.on_gpu
    with lend(recoverer) if on_gpu else nullcontext(recoverer) as sent:
        yield from cast(Iterator[Result], workers(delayed(work)(sent, *job) for job in jobs))


def _follow(parent: int) -> None:
    """Make this worker exit when its parent does, since a killed parent cannot stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
