"""Nearest vectors by dot product, through faiss: exact when small, clustered when large."""

import importlib
import os
import re
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..devices import Device, cuda_failed, gpu_for
from ..errors import first_line
from ..progress import log
from .arithmetic import PADDING
from .fixed_point import PRODUCT_SCALE, to_fixed

# Up to this many vectors are searched exactly. With more, some recall is traded for time; see
# `bench scale`.
MOST_EXACT, MOST_EXACT_ON_GPU = 5_000, 1 << 20
RECALL = 0.975  # the share of the ten nearest vectors that a clustered index is tuned to find
_FEWEST_PROBES = 12
_CHUNK = 65_536  # vectors that are converted at once
_WORTH_THREADS = 1024  # a search with fewer queries runs on one thread
_SPARE = 8  # extra results that are fetched, to detect ties at the cutoff
# The wheel has kernels for these compute capabilities. Later cards must first compile its PTX,
# which the driver may not manage. A kernel that fails calls abort(), so neither is left to chance.
_OLDEST_CARD, _NEWEST_CARD = 7.0, 9.0
_NO_MATTER = "--device cpu drops this line."


def faiss() -> Any:
    library = _library()
    if sys.platform == "darwin":
        # faiss and scikit-learn each bring an OpenMP runtime there, and only one may use threads.
        library.omp_set_num_threads(1)
    return library


@cache
def _library() -> Any:
    if sys.platform == "darwin":
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")  # as scikit-learn does on import
    library: Any = importlib.import_module("faiss")
    # By default, faiss scans the index once per query even for a few hundred queries, where one
    # matrix product would do.
    settings = library.cvar
    settings.distance_compute_blas_threshold = min(settings.distance_compute_blas_threshold, 4000)
    return library


def _cause(error: Exception) -> str:
    """What went wrong in a faiss error, without the C++ function and line that come first."""
    return first_line(
        RuntimeError(
            re.split(r":\d+: (?:Error: '.{0,500}?' failed: )?", str(error), maxsplit=1)[-1]
        )
    )


class FaissIndex:
    """An index of vectors of length at most one, in fixed point so that batching changes nothing.

    In every method, `vectors` is (vectors, width) and `queries` is (queries, width).
    """

    def __init__(self, index: Any, mapped: np.ndarray | None = None) -> None:
        self._on_cpu = self._index = index
        self._mapped = mapped  # the file that the index points into
        self._turn = threading.Lock()  # one GPU resource object serves one thread
        self._resources: Any = None

    @classmethod
    def build(cls, vectors: np.ndarray, exact: bool = False) -> "FaissIndex":
        """Index the vectors. More than MOST_EXACT of them are clustered (IVF), unless `exact`."""
        count, width = vectors.shape
        index = faiss().IndexFlatIP(width)
        if clustered := count > MOST_EXACT and not exact:
            clusters = int(min(4 * count**0.5, count / 128))
            sample = vectors[:: max(count // (40 * clusters), 1)]
            means = faiss().Kmeans(
                width, clusters, niter=8, spherical=True, seed=0, min_points_per_centroid=1
            )
            means.train(np.ascontiguousarray(sample, np.float32))
            index.add(to_fixed(means.centroids))
            # Half floats halve what a search reads, and whole numbers stay whole in them.
            half, product = faiss().ScalarQuantizer.QT_fp16, faiss().METRIC_INNER_PRODUCT
            index = faiss().IndexIVFScalarQuantizer(index, width, clusters, half, product, False)
            # Half floats need no training, but faiss requires the call.
            index.train(to_fixed(sample[:1]))
        for start in range(0, count, _CHUNK):
            index.add(to_fixed(vectors[start : start + _CHUNK]))
        result = cls(index)
        if clustered:
            # Midpoints stand in for new queries: a stored vector would find itself too easily.
            picks = np.random.default_rng(0).integers(count, size=(2, 300))
            result._probe_enough(0.7 * vectors[picks[0]] + 0.3 * vectors[picks[1]])
        return result

    @classmethod
    def read(cls, path: Path) -> "FaissIndex":
        """Load an index from a file, memory-mapped."""
        # Python opens the file, here and in `write`, since faiss takes only ASCII paths on Windows.
        mapped = np.memmap(path, np.uint8, "r")
        reader = faiss().ZeroCopyIOReader(faiss().swig_ptr(mapped), len(mapped))
        return cls(faiss().read_index(reader), mapped)

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            try:
                faiss().write_index(self._on_cpu, faiss().PyCallbackIOWriter(file.write))
            except RuntimeError as error:
                raise OSError(f"Cannot write {path}: {_cause(error)}") from error

    @property
    def width(self) -> int:
        return self._on_cpu.d

    @property
    def where(self) -> str:
        """The device and the kind of search, for a person to read: "CPU (faiss, exact)"."""
        kind = "clustered" if hasattr(self._index, "nprobe") else "exact"
        return f"{'CPU' if self._index is self._on_cpu else 'CUDA'} (faiss, {kind})"

    def move(self, device: Device) -> None:
        if not (gpu := gpu_for(device)):
            return
        if not hasattr(faiss(), "StandardGpuResources"):
            return cuda_failed(device, "faiss", "this is its CPU build", _NO_MATTER)
        if gpu.capability < _OLDEST_CARD or (gpu.capability > _NEWEST_CARD and device == "auto"):
            reason = f"it has no kernels for compute capability {gpu.capability}"
            return cuda_failed(device, "faiss", reason, _NO_MATTER)
        try:
            resources = faiss().StandardGpuResources()
            resources.setTempMemory(128 << 20)
            self._index, self._resources = self._copy_to_gpu(resources), resources
        except RuntimeError as error:
            cuda_failed(device, "faiss", _cause(error), _NO_MATTER)

    def _copy_to_gpu(self, resources: Any) -> Any:
        """A copy of the index on the GPU.

        A GPU can afford an exact search of up to MOST_EXACT_ON_GPU vectors, so a clustered index
        of that size becomes an exact one.
        """
        source = self._on_cpu
        if not hasattr(source, "nprobe") or source.ntotal > MOST_EXACT_ON_GPU:
            return faiss().index_cpu_to_gpu(resources, 0, source)
        options, flat = faiss().GpuClonerOptions(), faiss().IndexFlatIP(source.d)
        options.useFloat16 = True  # as the clustered index stores them
        for start in range(0, source.ntotal, _CHUNK):
            flat.add(source.reconstruct_n(start, min(_CHUNK, source.ntotal - start)))
        return faiss().index_cpu_to_gpu(resources, 0, flat, options)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest vectors' ids and scores, best first, each padded to (queries, count)."""
        scores, ids = self.lookup(to_fixed(queries), count + _SPARE)
        # Which tied vectors faiss keeps depends on the batch, so ties at the cutoff are dropped.
        found = (scores > scores[:, -1:])[:, :count]
        ordered = ids[np.arange(len(ids))[:, None], np.lexsort((ids, -scores))[:, :count]]
        return np.where(found, ordered, PADDING), found * scores[:, :count] / PRODUCT_SCALE

    def add(self, vectors: np.ndarray) -> None:
        self._on_cpu.add(to_fixed(vectors))
        if self._index is not self._on_cpu:
            self._index.add(to_fixed(vectors))

    def nearest(self, queries: np.ndarray) -> np.ndarray:
        """The id of each query's nearest vector, of shape (queries,)."""
        return self.lookup(to_fixed(queries), 1)[1][:, 0]

    def recall(self, queries: np.ndarray, count: int = 10) -> float | None:
        """The share of the true `count` nearest that a search finds, or None for an exact index."""
        if not hasattr(self._on_cpu, "nprobe"):
            return None
        return self._recall(queries, self._true_edge(queries, count), count)

    def lookup(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """faiss's raw scores and ids, each (queries, count), for queries already in fixed point."""
        with self._turn:
            if self._index is not self._on_cpu:
                try:
                    return self._index.search(queries, count)
                except RuntimeError as error:
                    log.warning("faiss moves to the CPU (%s).", _cause(error))
                    self._index, self._resources = self._on_cpu, None
        # faiss's idle threads and NumPy's spin against each other, which costs more than a small
        # search gains from them. The setting affects only the calling thread.
        threads = faiss().omp_get_max_threads()
        faiss().omp_set_num_threads(1 if len(queries) < _WORTH_THREADS else threads)
        try:
            return self._on_cpu.search(queries, count)
        finally:
            faiss().omp_set_num_threads(threads)

    def _true_edge(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Each query's `count`-th best score in an exhaustive search, of shape (queries, 1)."""
        everywhere = faiss().SearchParametersIVF(nprobe=self._on_cpu.nlist)
        return self._on_cpu.search(to_fixed(queries), count, params=everywhere)[0][:, -1:]

    def _recall(self, queries: np.ndarray, edge: np.ndarray, count: int) -> float:
        return float(np.mean(self._on_cpu.search(to_fixed(queries), count)[0] >= edge))

    def _probe_enough(self, queries: np.ndarray) -> None:
        """Raise the number of clusters probed until these queries reach RECALL, within a limit."""
        edge, index = self._true_edge(queries, 10), self._on_cpu
        index.nprobe = _FEWEST_PROBES
        while index.nprobe < min(index.nlist, 1024) and self._recall(queries, edge, 10) < RECALL:
            index.nprobe += index.nprobe // 4
