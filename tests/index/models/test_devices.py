"""The ways off a GPU, with a stand-in for its driver. `unprompt bench devices` tries a real one."""

import weakref

import numpy as np
import pytest
from unprompt import bench
from unprompt.index.errors import DeviceError
from unprompt.index.models.devices import first_gpu
from unprompt.index.models.runtime import Runtime
from unprompt.index.models.scorer import Scorer
from unprompt.index.vectors import faiss_index
from unprompt.index.vectors.faiss_index import FaissIndex, faiss

pytestmark = pytest.mark.skipif(first_gpu() is not None, reason="is for machines with no GPU")

VECTORS = np.eye(4, dtype=np.float32)


ALIVE = weakref.WeakSet()


class Resources:
    def __init__(self):
        ALIVE.add(self)

    def setTempMemory(self, size):
        pass


@pytest.fixture
def copies(monkeypatch):
    """The indexes that were sent to the GPU."""
    sent = []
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


@pytest.mark.parametrize(("times", "where"), [([2, 1], "CPU"), ([1, 2], "CUDA")])
def test_gpu_resources_are_kept_only_if_the_gpu_wins(card, copies, monkeypatch, times, where):
    card(7.5)
    clock = iter(times)
    monkeypatch.setattr(faiss_index, "_search_seconds", lambda _: next(clock))
    ALIVE.clear()
    (index := FaissIndex.build(VECTORS)).move("auto")
    assert (index.where.split()[0], len(ALIVE)) == (where, where == "CUDA")


def test_faiss_s_own_failure_is_told_by_its_cause(card, caplog, need):
    need(hasattr(faiss(), "StandardGpuResources"), "faiss-gpu")
    card(7.5)
    FaissIndex.build(VECTORS).move("auto")
    assert "(Invalid GPU device 0)" in caplog.text


@pytest.mark.parametrize(("capability", "remedy"), [(6.0, "<1.27"), (8.6, "unprompt[gpu]")])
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


def test_the_comparison_passes_on_like_devices_and_names_each_path_that_fails(card, monkeypatch):
    assert bench.devices(rows=2, device="cpu").passed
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
