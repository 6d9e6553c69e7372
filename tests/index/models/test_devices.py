"""The ways off a GPU, with a stand-in for its driver. `unprompt bench devices` tries a real one."""

from importlib import import_module
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from unprompt import bench
from unprompt.index.devices import first_gpu
from unprompt.index.encoder.inputs import pair_inputs
from unprompt.index.encoder.pair_encoder import PairEncoder
from unprompt.index.errors import DeviceError, install_command
from unprompt.index.models import runtime
from unprompt.index.models.cuda_graphs import CudaGraphs, filled
from unprompt.index.models.runtime import Runtime
from unprompt.index.models.scorer import Scorer
from unprompt.index.vectors import faiss_index
from unprompt.index.vectors.arithmetic import unit
from unprompt.index.vectors.faiss_index import FaissIndex, faiss
from unprompt.retriever import Recoverer
from unprompt.retriever.options import Options

pytestmark = pytest.mark.skipif(first_gpu() is not None, reason="is for machines with no GPU")

VECTORS = np.eye(4, dtype=np.float32)


class Resources:
    def setTempMemory(self, size):
        pass


@pytest.fixture
def copies(monkeypatch):
    """The indexes that were sent to the GPU."""
    sent = []
    monkeypatch.setattr(faiss(), "GpuClonerOptions", SimpleNamespace, raising=False)
    monkeypatch.setattr(faiss(), "StandardGpuResources", Resources, raising=False)
    monkeypatch.setattr(
        faiss(),
        "index_cpu_to_gpu",
        lambda *a: sent.append(a[2]) or faiss().clone_index(a[2]),
        raising=False,
    )
    return sent


def test_cuda_without_a_gpu_is_an_error(run):
    with pytest.raises(DeviceError, match="--device cpu"):
        Scorer("cuda")
    assert "No NVIDIA GPU" in run("bench", "devices", fails=True).stderr


@pytest.mark.parametrize(
    ("capability", "is_tried"),
    [(6.0, False), (7.0, True), (9.0, True), (10.0, False), (12.0, False)],
)
def test_faiss_runs_no_kernel_on_a_card_that_it_has_none_for(
    card, copies, caplog, capability, is_tried
):
    card(capability)
    for _ in range(2):
        FaissIndex.build(VECTORS).move("auto")
    assert bool(copies) == is_tried
    assert caplog.text.count(f"compute capability {capability}") == (not is_tried)


def test_cuda_refuses_an_old_card_and_tries_a_new_one(card, copies):
    card(6.0)
    with pytest.raises(DeviceError, match="no kernels"):
        FaissIndex.build(VECTORS).move("cuda")
    card(12.0)
    FaissIndex.build(VECTORS).move("cuda")
    assert len(copies) == 1


@pytest.mark.parametrize(("most", "where"), [(3000, "exact"), (2999, "clustered")])
def test_a_gpu_searches_a_clustered_index_exactly(card, copies, monkeypatch, most, where):
    card(7.5)
    monkeypatch.setattr(faiss_index, "MOST_EXACT", 1000)
    monkeypatch.setattr(faiss_index, "MOST_EXACT_ON_GPU", most)
    monkeypatch.setattr(faiss_index, "_CHUNK", 700)
    points = unit(np.random.default_rng(0).normal(size=(3000, 256)).astype(np.float32))
    (index := FaissIndex.build(points)).move("auto")
    found, true = (
        some.search(points[:50], 10)[0] for some in (index, FaissIndex.build(points, True))
    )
    assert index.where == f"CUDA (faiss, {where})"
    assert (found == true).all() == (where == "exact")


@pytest.mark.parametrize(("rows", "device"), [(1, "cpu"), (5_000, "auto")])
def test_a_short_job_does_not_start_cuda(small_bank, rows, device):
    assert Recoverer.for_job(small_bank, "auto", rows * Options().pair_seconds).device == device


def test_bound_inputs_are_replaced_for_each_replay():
    """On the CPU, which binds the same way and captures nothing."""
    encoder = PairEncoder("cpu")
    session = runtime._session(encoder.model, "float16", "CPUExecutionProvider", 1)
    forward = runtime._forward(session)
    graphs = CudaGraphs(session, {n: forward(*filled(session, n, 1)) for n in (32, 64)}, "cpu")
    inputs = pair_inputs(encoder.splitter, [("We leave.", "Arr, we sail!"), ("No.", "Alas, no.")])
    runs = [inputs.arrays([row], length) for length in (32, 64, 32) for row in (0, 1)]
    for replayed, arrays in zip([graphs.replay(*arrays) for arrays in runs], runs, strict=True):
        np.testing.assert_array_equal(replayed, forward(*arrays))
    assert not graphs.fits(inputs.arrays([0, 1], 32)[0])
    with pytest.raises(RuntimeError, match="another result"):
        CudaGraphs(session, {32: forward(*runs[0])}, "cpu")


def test_faiss_s_own_failure_is_told_by_its_cause(card, copies, caplog, monkeypatch):
    card(7.5)
    monkeypatch.setattr(faiss(), "index_cpu_to_gpu", lambda *_: faiss().index_factory(4, "Oops"))
    FaissIndex.build(VECTORS).move("auto")
    assert "(could not parse index string Oops)" in caplog.text


@pytest.mark.parametrize(("capability", "remedy"), [(6.0, "<1.27"), (8.6, install_command("gpu"))])
def test_an_unused_gpu_gets_one_line_and_nothing_is_printed(
    card, scorer, caplog, capfd, capability, remedy
):
    card(capability)
    for _ in range(2):
        assert Runtime(scorer.model, "auto").where.startswith("CPU")
    [line] = caplog.messages
    assert remedy in line
    assert capfd.readouterr() == ("", "")
    with pytest.raises(DeviceError, match="cannot run on CUDA"):
        Runtime(scorer.model, "cuda")


def test_the_comparison_fails_where_a_device_computes_otherwise(monkeypatch):
    """The CPU's int8 plays the GPU. It is further from float32 than half floats may be."""
    monkeypatch.setattr(import_module("unprompt.bench.devices"), "_SEARCHED", 2)
    table = bench.devices(rows=20, device="auto").table
    failed = table.filter(pl.col("problem") == "the results differ")["path"]
    assert {path.split(",")[0] for path in failed} == {"pair encoder"}


def test_the_comparison_names_each_path_that_cannot_start(card):
    card(6.0)
    report = bench.devices(rows=2)
    assert not report.passed
    assert report.table["problem"].str.contains("cannot run on CUDA").all()


def test_on_macos_faiss_starts_no_threads(monkeypatch):
    threads = faiss().omp_get_max_threads()
    faiss().omp_set_num_threads(4)
    with monkeypatch.context() as patch:
        patch.setattr(faiss_index.sys, "platform", "darwin")
        on_macos = faiss().omp_get_max_threads()
    faiss().omp_set_num_threads(threads)
    assert on_macos == 1
