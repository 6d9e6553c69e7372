"""Run an exported model on the best device that really works."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ..errors import first_line, install_command
from ..progress import check_stop, log
from .devices import Device, cuda_failed, first_gpu, gpu_for
from .download import Model, Precision

Forward = Callable[..., np.ndarray]


class Runtime:
    """Token ids, their mask and any further inputs in, the model's output out."""

    def __init__(self, model: Model, device: Device, exact: bool = False) -> None:
        self._model = model
        self._precision: Precision = "float32" if exact else "int8"
        self._device: Device = device
        if not (gpu_for(device) and self._start_cuda()):
            self._start_cpu()

    def __call__(self, ids: np.ndarray, *others: np.ndarray) -> np.ndarray:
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
            return np.concatenate([self(*given) for given in halves])
        cuda_failed(self._device, self._model.name, "out of memory", "Free the GPU's memory.")
        self._start_cpu()
        return self._forward(ids, *others)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Positions, by like length. Padding is nearly free on a GPU, and pure loss on a CPU."""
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

    def _start_cpu(self) -> None:
        self._forward = _onnx(self._model, self._precision, "CPUExecutionProvider")
        self.on_gpu, self.batch_tokens = False, 512
        self.where = f"CPU (ONNX Runtime, {self._precision})"

    def _start_cuda(self) -> bool:
        try:
            self._forward = _onnx_cuda(self._model)
        except Exception as error:
            cuda_failed(self._device, "ONNX Runtime", first_line(error), _remedy())
            return False
        self.on_gpu, self.batch_tokens, self.where = True, 16_384, "CUDA (ONNX Runtime, float32)"
        return True


def threads() -> int:
    """OMP_NUM_THREADS, which NumPy and faiss obey too. Zero leaves the choice to the library."""
    count = os.environ.get("OMP_NUM_THREADS", "")
    return int(count) if count.isdigit() else 0


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(threading_layer="pthreads")


@contextmanager
def one_blas_thread() -> Generator[None]:
    """NumPy's idle threads spin after a product, and would slow the next model run."""
    with _blas().limit(limits=1):
        yield


def _remedy() -> str:
    """From 1.27 on, ONNX Runtime is built for CUDA 13, which has dropped the cards before 7.5."""
    if (gpu := first_gpu()) and gpu.capability < 7.5:
        return 'This card needs CUDA 12: pip install "onnxruntime-gpu[cuda,cudnn]<1.27"'
    return f"For CUDA's libraries, run: {install_command('gpu')}"


def _out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "failed to allocate", "alloc_failed")
    return any(sign in str(error).lower() for sign in signs)


def _onnx(model: Model, precision: Precision, provider: str, **settings: str) -> Forward:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)  # it logs in red what we then say in one line
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads()
    # Idle threads that spin would take the cores from numpy and faiss between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    path = model.graph(precision)
    session: Any = onnxruntime.InferenceSession(
        path, options, providers=[(provider, settings)], enable_fallback=False
    )
    if provider not in session.get_providers():  # it is listed even where it cannot load
        raise RuntimeError(f"{provider} did not load")
    inputs = session.get_inputs()
    names = [given.name for given in inputs]

    def forward(*arrays: np.ndarray) -> np.ndarray:
        return session.run(None, dict(zip(names, arrays, strict=True)))[0]

    if provider != "CPUExecutionProvider":  # a missing library may show only in the first run
        forward(*map(_ones, inputs))
    return forward


def _ones(given: Any) -> np.ndarray:
    """A small array that fits one of a graph's inputs."""
    shape = [size if isinstance(size, int) else 2 for size in given.shape]
    return np.ones(shape, np.int64 if "int64" in given.type else np.float32)


def _onnx_cuda(model: Model) -> Forward:
    import onnxruntime

    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise RuntimeError("this build of ONNX Runtime has no CUDA")
    with redirect_stdout(None):  # it prints what it misses, into a user's piped table
        onnxruntime.preload_dlls()
    return _onnx(model, "float32", "CUDAExecutionProvider", use_tf32="0")
