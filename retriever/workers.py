"""How a table's rows are shared out: the size of a piece, and the processes that answer them."""

from ..index.devices import gpu_bytes, try_cuda
from ..index.runtime import threads
from .recoverer import Options, Recoverer

MOST_ROWS, _FEWEST_ROWS = 256, 8
WORTH_WORKERS = 12.0  # seconds of work on one core; a worker takes about two to start
_PIECE_SECONDS = 10  # what an interruption may cost each worker
_GPU_BYTES = 4 * 10**9  # allowed a worker, for its own CUDA context, scorer and indexes


def row_seconds(options: Options, polish: bool = False) -> float:
    """Roughly, on one core."""
    return 0.004 + 0.05 * options.calls + 5 * polish


def piece_rows(options: Options, polish: bool) -> int:
    return min(max(int(_PIECE_SECONDS / row_seconds(options, polish)), _FEWEST_ROWS), MOST_ROWS)


def crew(recoverer: Recoverer, options: Options, rows: int, hints: bool) -> tuple[Recoverer, int]:
    """What to hand the workers, and how many to start. llama.cpp takes all cores by itself."""
    if options.polisher or rows * row_seconds(options) < WORTH_WORKERS:
        return recoverer, 1
    from joblib import cpu_count

    cores = threads() or cpu_count()
    if not try_cuda(recoverer.device):
        return recoverer, cores
    encodes = options.calls or hints or any(bank.encoder for bank in recoverer.banks)
    if encodes or recoverer.device == "cuda":
        return recoverer, min(cores, gpu_bytes() // _GPU_BYTES)
    # With no model to run, more cores gain more than the GPU's search, and answer the same.
    return Recoverer(recoverer.banks, recoverer.scorer, "cpu"), cores
