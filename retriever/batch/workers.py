"""The processes that answer a table."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from ...index.models.devices import gpu_for
from ...index.models.runtime import threads
from ..options import Options
from ..recoverer import Recoverer

Result = TypeVar("Result")

WORTH_WORKERS = 12.0  # seconds of work on one core; a worker takes about two to start
_GPU_BYTES = 4 * 10**9  # allowed a worker, for its own CUDA context, models and indexes


def count_workers(recoverer: Recoverer, options: Options, rows: int) -> int:
    """How many to start. llama.cpp takes all cores by itself."""
    if options.polisher or rows * options.pair_seconds < WORTH_WORKERS:
        return 1
    from joblib import cpu_count

    cores = threads() or cpu_count()
    if not (gpu := gpu_for(recoverer.device)):
        return cores
    return min(cores, gpu.memory // _GPU_BYTES)


def in_workers(
    work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], count: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    workers = Parallel(count, return_as="generator", initializer=_follow, initargs=[os.getpid()])
    return cast(Iterator[Result], workers(delayed(work)(*job) for job in jobs))


def _follow(parent: int) -> None:
    """End this worker with its parent, which cannot end it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
