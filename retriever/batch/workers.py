"""How many processes answer a table."""

from ...index.models.devices import gpu_bytes, try_cuda
from ...index.models.runtime import threads
from ..options import Options
from ..recoverer import Recoverer

WORTH_WORKERS = 12.0  # seconds of work on one core; a worker takes about two to start
_GPU_BYTES = 4 * 10**9  # allowed a worker, for its own CUDA context, scorer and indexes


def plan_workers(
    recoverer: Recoverer, options: Options, rows: int, hints: bool
) -> tuple[Recoverer, int]:
    """What to hand the workers, and how many to start. llama.cpp takes all cores by itself."""
    if options.polisher or rows * options.pair_seconds < WORTH_WORKERS:
        return recoverer, 1
    from joblib import cpu_count

    cores = threads() or cpu_count()
    if not try_cuda(recoverer.device):
        return recoverer, cores
    encodes = options.calls or hints or any(bank.text_encoder for bank in recoverer.banks)
    if encodes or recoverer.device == "cuda":
        return recoverer, min(cores, gpu_bytes() // _GPU_BYTES)
    # With no model to run, more cores gain more than the GPU's search, and answer the same.
    return Recoverer(recoverer.banks, recoverer.scorer, "cpu"), cores
