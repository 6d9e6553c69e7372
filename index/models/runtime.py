"""Run an exported model on the best device that really works."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from functools import cache, cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..devices import Device, cuda_failed, first_gpu, gpu_for
from ..errors import first_line, install_command
from ..progress import check_stop, log
from .cuda_graphs import CudaGraphs, filled
from .download import Model, Precision

Forward = Callable[..., np.ndarray]
Arrays = Sequence[np.ndarray]  # token ids, their mask, and any further inputs
Start = Callable[[Sequence[Arrays]], Iterator[np.ndarray]]

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_GPU_TOKENS = 32_768  # the most tokens in a batch on a GPU
_GPU_THREADS = 2  # one copies its batch while the other's batch runs


class Runtime:
    """Runs a model on token ids, their mask and any further inputs, on a GPU or else the CPU."""

    def __init__(self, model: Model, device: Device, exact: bool = False) -> None:
        self._model, self._exact = model, exact
        self._device: Device = device
        if not (gpu_for(device) and self._start_cuda()):
            self._start_cpu()

    def run(self, ids: np.ndarray, *others: np.ndarray) -> np.ndarray:
        check_stop()
        try:
            return self._forward(ids, *others)
        except Exception as error:
            if not (self.on_gpu and _out_of_memory(error)):
                raise
        if len(ids) > 1:
            half = len(ids) // 2
            log.warning("The GPU is out of memory: batches shrink to %d texts.", half)
            self.batch_tokens = half * ids.shape[1]
            halves = zip(*(np.split(given, [half]) for given in (ids, *others)), strict=True)
            return np.concatenate([self.run(*given) for given in halves])
        cuda_failed(self._device, self._model.name, "out of memory", "Free the GPU's memory.")
        # Batches that were padded for the GPU may be waiting, and int8 takes no padding.
        self._exact = self._exact or self._model.gpu_precision == "float16"
        self._start_cpu()
        return self._forward(ids, *others)

    @contextmanager
    def queue(self) -> Generator[Start]:
        """Yield a function that starts runs and returns at once, with an iterator of their outputs.

        On a CPU each core takes whole runs, which is faster than all of them sharing each run.
        """
        pools: list[ThreadPoolExecutor] = []

        def start(runs: Sequence[Arrays]) -> Iterator[np.ndarray]:
            rows = sum(len(arrays[0]) for arrays in runs)
            if rows < 2 or not (self.on_gpu or 1 < cores() <= rows):
                return (self.run(*arrays) for arrays in runs)
            if not pools:
                pools.append(ThreadPoolExecutor(_GPU_THREADS if self.on_gpu else cores()))
            forward = self.run if self.on_gpu else self._on_one_core
            return _stoppable(pools[0].map(lambda arrays: forward(*arrays), runs))

        try:
            yield start
        finally:
            for pool in pools:
                pool.shutdown(cancel_futures=True)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Group the positions in `lengths` into batches of like length, shortest first.

        Only a GPU's batches mix lengths: padding is nearly free there, and pure loss on a CPU.
        """
        slack = 16 if self.on_gpu else 0
        batch: list[int] = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            full = lengths[row] * (len(batch) + 1) > self.batch_tokens
            if batch and (full or lengths[row] > lengths[batch[0]] + slack):
                yield batch
                batch = []
            batch.append(row)
        if batch:
            yield batch

    @property
    def _precision(self) -> Precision:
        return "float32" if self._exact else self._model.gpu_precision if self.on_gpu else "int8"

    @property
    def where(self) -> str:
        return f"{'CUDA' if self.on_gpu else 'CPU'} (ONNX Runtime, {self._precision})"

    @cached_property
    def _on_one_core(self) -> Forward:
        return _forward(_session(self._model, self._precision, _CPU, 1))

    def _start_cpu(self) -> None:
        self.on_gpu, self.batch_tokens = False, 512
        self._forward = _forward(_session(self._model, self._precision, _CPU, threads()))

    def _start_cuda(self) -> bool:
        self.on_gpu, self.batch_tokens = True, _GPU_TOKENS
        try:
            self._forward = _on_cuda(self._model, self._precision)
        except Exception as error:
            cuda_failed(self._device, "ONNX Runtime", first_line(error), _remedy())
            return False
        return True


class BorrowedRuntime(Runtime):
    """A runtime that hands its runs to another process, which holds the model on a GPU."""

    def __init__(self, model: Model, forward: Forward) -> None:
        self._model, self._forward, self._exact, self._device = model, forward, False, "cuda"
        self.on_gpu, self.batch_tokens = True, _GPU_TOKENS


def threads() -> int:
    """The thread count in OMP_NUM_THREADS, which NumPy and faiss obey too.

    It is zero if unset, which leaves the choice to the library.
    """
    count = os.environ.get("OMP_NUM_THREADS", "")
    return int(count) if count.isdigit() else 0


def cores() -> int:
    """The number of cores that this process may keep busy."""
    return threads() or _all_cores()


@cache
def _all_cores() -> int:
    from joblib import cpu_count  # unlike the os module's, it knows a container's quota

    return cpu_count()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(threading_layer="pthreads")


@contextmanager
def one_blas_thread() -> Generator[None]:
    """Limit NumPy to one thread, since its idle ones spin and would slow the next model run."""
    libraries = _blas().lib_controllers
    before = [library.get_num_threads() for library in libraries]
    for library in libraries:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in zip(libraries, before, strict=True):
            library.set_num_threads(count)


def _stoppable(outputs: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    for output in outputs:
        check_stop()
        yield output


def _remedy() -> str:
    """Advice on what to install when CUDA fails to start.

    From 1.27 on, ONNX Runtime is built for CUDA 13, which needs compute capability 7.5 or more.
    """
    if (gpu := first_gpu()) and gpu.capability < 7.5:
        return 'This card needs CUDA 12: pip install "onnxruntime-gpu[cuda,cudnn]<1.27"'
    return f"For CUDA's libraries, run: {install_command('gpu')}"


def _out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "failed to allocate", "alloc_failed")
    return any(sign in str(error).lower() for sign in signs)


def _session(model: Model, precision: Precision, provider: str, count: int, **settings: str) -> Any:
    """Open an ONNX Runtime session for the model, with `count` threads."""
    import onnxruntime

    # ONNX Runtime would log, in red, the errors that we go on to report in one line.
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = count
    # Idle threads that spin would take the cores from numpy and faiss between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(
        model.graph(precision),
        options,
        providers=[(provider, settings)],
        enable_fallback=False,
        # On a CPU, this fused operator takes twice as long as the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"] if provider == _CPU else [],
    )
    # A provider is listed as available even where it cannot load, so ask the session.
    if provider not in session.get_providers():
        raise RuntimeError(f"{provider} did not load")
    return session


def _forward(session: Any) -> Forward:
    names = [given.name for given in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))[0]


def _on_cuda(model: Model, precision: Precision) -> Forward:
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        raise RuntimeError("this build of ONNX Runtime has no CUDA")
    # ONNX Runtime prints the libraries that it misses, which would end up in a user's piped table.
    with redirect_stdout(None):
        onnxruntime.preload_dlls()
    session = _session(model, precision, _CUDA, 1, use_tf32="0")
    forward = _forward(session)
    # A missing library may show only in the first run.
    trials = {length: forward(*filled(session, length, 1)) for length in model.lengths or [8]}
    if not model.lengths:
        return forward
    try:
        capturing = _session(model, precision, _CUDA, 1, use_tf32="0", enable_cuda_graph="1")
        graphs = CudaGraphs(capturing, trials)
    except Exception as error:
        log.warning("Single pairs run slower, with no CUDA graph (%s).", first_line(error))
        return forward
    return lambda *arrays: (graphs.replay if graphs.fits(arrays[0]) else forward)(*arrays)
