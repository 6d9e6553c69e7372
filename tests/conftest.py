"""Real models throughout. Banks are small, but for the starter bank, which ships fitted."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from filelock import FileLock
from hypothesis import settings
from unprompt.index import devices
from unprompt.index import starter as starter_text
from unprompt.index.files import cache_folder
from unprompt.index.models.scorer import Scorer
from unprompt.retriever import Recoverer, bank

ROOT = Path(__file__).parents[1]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def need():
    """Skip without a program that pip cannot install. CI has them all, and allows no skip."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("UNPROMPT_NO_SKIPS") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def faults():
    """Model-written inputs that were once misread."""
    return ROOT / "tests/faults"


@pytest.fixture(scope="session")
def fault_pairs(faults):
    rows = pl.read_ndjson(faults / "pairs.jsonl").select("id", "original_text", "rewritten_text")
    return {name: (original, rewritten) for name, original, rewritten in rows.rows()}


@pytest.fixture
def notices(caplog):
    caplog.set_level("INFO", "unprompt")
    return caplog


@pytest.fixture(scope="session")
def scorer():
    return Scorer("cpu")


@pytest.fixture(scope="session")
def starter():
    return Recoverer.load(device="cpu")


@pytest.fixture
def small_starter(tmp_path, monkeypatch):
    """Put every nth pair of the starter bank in its place, with a cache of its own."""

    def install(pairs, more=()):
        folder, whole = tmp_path / "starter", starter_text.FOLDER
        for room, step in (("pairs", pairs), ("unseen", 30), ("status", 30)):
            rows = starter_text.pairs(whole, room).drop("theme").gather_every(step).rows()
            rows += more if room == "pairs" else []
            (folder / room).mkdir(parents=True)
            blocks = (f"===\n{before}\n>>> {prompt}\n{after}\n" for before, after, prompt in rows)
            (folder / room / "all.txt").write_text("".join(blocks), "utf-8")
        for name in ("tuned.json", "mix.json", "pretrained.npz"):
            shutil.copy(whole / name, folder)
        grades = (whole / "grades.tsv").read_text("utf-8").splitlines(keepends=True)
        (folder / "grades.tsv").write_text("".join(grades[::30]), "utf-8")
        (tmp_path / "cache").mkdir()
        (cache_folder() / "models").mkdir(parents=True, exist_ok=True)
        (tmp_path / "cache/models").symlink_to(cache_folder() / "models")
        monkeypatch.setattr(starter_text, "FOLDER", folder)
        monkeypatch.setenv("UNPROMPT_CACHE", str(tmp_path / "cache"))

    return install


@pytest.fixture(scope="session")
def five():
    """Five prompts with 40 pairs each, none of them in the starter bank."""
    return pl.read_ndjson(ROOT / "bench/five_prompts.jsonl")


@pytest.fixture(scope="session")
def known(five):
    return five.group_by("rewrite_prompt", maintain_order=True).head(12).select(five.columns)


@pytest.fixture(scope="session")
def fresh(five, known):
    return five.join(known, "id", "anti").gather_every(5)


@pytest.fixture(scope="session")
def small_bank(known, tmp_path_factory):
    folder = tmp_path_factory.mktemp("banks") / "small"
    bank.build(known, folder, starter="none", device="cpu")
    return folder


@pytest.fixture
def own_bank(small_bank, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(small_bank, tmp_path / "bank")


@pytest.fixture(scope="session")
def small(small_bank):
    return Recoverer.load(small_bank, "cpu")


@pytest.fixture(scope="session")
def pairs_of():
    return lambda frame: frame.select("original_text", "rewritten_text").rows()


@pytest.fixture(scope="session")
def command():
    return [str(Path(sys.executable).with_name("unprompt"))]


@pytest.fixture(scope="session")
def run(command):
    def run(*words, fails=False, **options):
        done = subprocess.run(
            [*command, *map(str, words)], capture_output=True, encoding="utf-8", **options
        )
        assert "Traceback" not in done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def gguf(need):
    """SmolLM2-135M-Instruct: too small to be useful, and real in every other way."""
    from importlib.util import find_spec

    need(find_spec("llama_cpp"), "llama-cpp-python")
    path = cache_folder() / "tests" / "SmolLM2-135M-Instruct.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            model, draft = "HuggingFaceTB/SmolLM2-135M-Instruct", path.with_suffix(".draft")
            subprocess.run([sys.executable, ROOT / "tests/gguf_model.py", model, draft], check=True)
            draft.rename(path)
    return str(path)


@pytest.fixture(scope="session")
def offline(need):
    """A command prefix that takes the network away, all but loopback."""
    prefix = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'ip link set lo up; exec "$@"',
        "-",
    ]
    works = shutil.which("unshare") and shutil.which("ip")
    need(works and not subprocess.run([*prefix, "true"]).returncode, "network namespaces")
    return prefix


@pytest.fixture
def card(monkeypatch):
    """Put a stand-in for NVIDIA's driver in place."""

    def install(capability):
        def out(pointer, value):
            pointer.contents.value = value

        major, minor = map(int, str(capability).split("."))
        driver = SimpleNamespace(
            cuInit=lambda flags: 0,
            cuDeviceGet=out,
            cuDeviceGetAttribute=lambda pointer, name, gpu: out(
                pointer, {75: major, 76: minor}[name]
            ),
        )
        monkeypatch.setattr(
            devices, "ctypes", SimpleNamespace(**vars(ctypes) | {"CDLL": lambda _: driver})
        )
        forget()

    def forget():
        devices.first_gpu.cache_clear()
        devices.cuda_failed.cache_clear()

    yield install
    forget()
