import ast
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from graphlib import TopologicalSorter

import polars as pl
import pytest
from packaging.requirements import Requirement
from unprompt.retriever import ModelError, bank, recover

LAYERS = ["index", "rerank", "retriever", "bench", "app"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_are_relative_and_go_one_way(root, layer):
    used = set()
    for file in (root / layer).rglob("*.py"):
        depth = len(file.relative_to(root).parts)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                assert not re.match(r"\w+ unprompt", ast.unparse(node))
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                used |= {node.module.split(".")[0]} if node.module else {n.name for n in node.names}
    assert used <= set(LAYERS[: LAYERS.index(layer)])
    assert used or layer == "index"


def test_no_two_rooms_import_each_other(root):
    """A room is a folder's subfolder or module."""
    uses = {}
    for file in (file for layer in LAYERS for file in (root / layer).rglob("*.py")):
        parts = file.relative_to(root).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = [*parts[: -node.level], *filter(None, (node.module or "").split("."))]
                rooms = {(*base, name.name)[:2] for name in node.names}
                uses.setdefault(parts[:2], set()).update(rooms - {parts[:2]})
    assert len(list(TopologicalSorter(uses).static_order())) > 30  # it raises at a cycle


def test_the_wheel_holds_every_source_file_under_one_name(root, tmp_path):
    source = tmp_path / "source"
    for name in LAYERS:
        shutil.copytree(root / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = {
        f"unprompt/{f.relative_to(source).as_posix()}" for f in source.rglob("*") if f.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    subprocess.run([sys.executable, "-m", "build", "-w", "-o", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == files


def test_a_moved_read_only_pack_answers_offline_beside_faiss_cpu(
    root, small_bank, fresh, offline, tmp_path
):
    pack = bank.pack(small_bank, tmp_path / "made")
    assert bank.export(pack / "bank").is_empty()
    stored = bank.export(small_bank)["original_text"][0][:30].encode()
    assert any(stored in file.read_bytes() for file in small_bank.rglob("*.npy"))
    assert not any(stored in file.read_bytes() for file in (pack / "bank").rglob("*.*"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = ["install", "-q", "--no-index", "--find-links", pack / "wheels", "faiss-cpu"]
    subprocess.run([python, "-m", "pip", *install], check=True)
    read_only = ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"']
    bare = {"HOME": str(tmp_path), "PATH": f"{python.parent}:/usr/sbin:/usr/bin:/sbin:/bin"}
    [cell] = re.findall(r"%%bash\n(.*?)```", (root / "docs/kaggle.md").read_text("utf-8"), re.S)
    cell = cell.replace("/kaggle/input", str(inputs := tmp_path / "input")).replace(" 28000", "")
    expected = recover(fresh[:3], bank=small_bank, mode="leaderboard", device="cpu")
    for data, competition in (("moved [1]", "race"), ("datasets/ann/pack", "competitions/race")):
        (inputs / data).parent.mkdir(parents=True)
        pack = pack.rename(inputs / data)
        shutil.rmtree(inputs / "race", ignore_errors=True)
        (inputs / competition).mkdir(parents=True)
        fresh[:3].write_csv(inputs / competition / "test.csv")
        words = [*offline, *read_only, inputs, "bash", "-c", cell]
        subprocess.run(words, check=True, cwd=tmp_path, env=bare)
        assert pl.read_csv(tmp_path / "submission.csv").equals(expected)
        (tmp_path / "submission.csv").unlink()

    (pack / "pack.json").write_text('{"python": "3.9"}')
    refused = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, env=bare)
    assert "This pack is for Python 3.9" in refused.stderr


def test_a_gpu_pack_asks_for_the_last_onnx_runtime_of_cuda_12(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        subprocess,
        "run",
        lambda words, **_: asked.extend(words) or subprocess.CompletedProcess(words, 1, "", ""),
    )
    with pytest.raises(ModelError):
        bank.pack(None, tmp_path / "pack", gpu=True)
    [runtime] = [Requirement(word).specifier for word in asked if word.startswith("onnxruntime")]
    assert list(runtime.filter(["1.26.0", "1.27.0"])) == ["1.26.0"]


@pytest.mark.parametrize(
    ("on_gpu", "builds"),
    [
        (False, ["faiss-cpu", "onnxruntime"]),
        (True, ["faiss-gpu", "onnxruntime-gpu", "onnxruntime-gpu cuda cudnn"]),
    ],
)
def test_setup_installs_one_kind_of_build(root, on_gpu, builds):
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    lines = runpy.run_path(root / "scripts/install.py")["requirements"](project, ["test"], on_gpu)
    linux = {"sys_platform": "linux", "platform_machine": "x86_64"}
    wanted = [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(linux)]
    names = [" ".join([r.name, *sorted(r.extras)]) for r in wanted]
    assert [name for name in names if name.startswith(("faiss", "onnxruntime"))] == builds
    assert {"sentence-transformers", "pytest", "numpy"} < set(names)
