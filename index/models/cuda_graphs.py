"""Replay a model's run on one text as a CUDA graph: one launch, in place of one for each node."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np


def filled(session: Any, length: int, value: int) -> list[np.ndarray]:
    """A session's inputs for one text of `length` tokens, each (1, width) and full of `value`."""
    return [
        np.full(
            (1, given.shape[1] if isinstance(given.shape[1], int) else length),
            value,
            np.int64 if "int64" in given.type else np.float32,
        )
        for given in session.get_inputs()
    ]


class _Capture:
    """The CUDA graph for one length. It uses fixed addresses, so inputs and output stay bound."""

    def __init__(self, session: Any, length: int, output: np.ndarray, device: str) -> None:
        from onnxruntime import OrtValue, RunOptions

        self._session, self._binding = session, session.io_binding()
        *self._inputs, self._output = (
            OrtValue.ortvalue_from_numpy(array, device)
            for array in (*filled(session, length, 0), np.zeros_like(output))
        )
        for given, value in zip(session.get_inputs(), self._inputs, strict=True):
            self._binding.bind_ortvalue_input(given.name, value)
        self._binding.bind_ortvalue_output(session.get_outputs()[0].name, self._output)
        self._options = RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(length))
        session.run_with_iobinding(self._binding, self._options)  # the first run is captured

    def replay(self, arrays: Iterable[np.ndarray]) -> np.ndarray:
        for value, array in zip(self._inputs, arrays, strict=True):
            value.update_inplace(array)
        self._binding.synchronize_inputs()
        self._session.run_with_iobinding(self._binding, self._options)
        return self._output.numpy().copy()


class CudaGraphs:
    """A model's CUDA graphs, one for each length of text.

    ONNX Runtime keeps a graph for the thread that captured it, so one thread runs them all.
    """

    def __init__(self, session: Any, expected: dict[int, np.ndarray], device: str = "cuda") -> None:
        """Capture a graph for each length in `expected`, and check that its replay is right.

        `session` must have CUDA graphs enabled. `expected` maps each length to an ordinary run's
        output for inputs of all ones.
        """
        self._thread, self._captures = ThreadPoolExecutor(1), {}
        for length, output in expected.items():
            capture = self._thread.submit(_Capture, session, length, output, device)
            self._captures[length] = capture.result()
        for length, output in expected.items():
            if not np.allclose(self.replay(*filled(session, length, 1)), output, atol=0.1):
                raise RuntimeError("a replay gave another result")

    def fits(self, ids: np.ndarray) -> bool:
        return len(ids) == 1 and ids.shape[1] in self._captures

    def replay(self, *arrays: np.ndarray) -> np.ndarray:
        return self._thread.submit(self._captures[arrays[0].shape[1]].replay, arrays).result()
