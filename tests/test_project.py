import ast
import re
import shutil
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from unprompt.retriever import bank, recover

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
    small_bank, fresh, offline, tmp_path
):
    pack = bank.pack(small_bank, tmp_path / "made").rename(tmp_path / "moved [1]")
    assert bank.export(pack / "bank").is_empty()
    stored = bank.export(small_bank)["original_text"][0][:30].encode()
    assert any(stored in file.read_bytes() for file in small_bank.rglob("*.npy"))
    assert not any(stored in file.read_bytes() for file in (pack / "bank").rglob("*.*"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = ["install", "-q", "--no-index", "--find-links", pack / "wheels", "faiss-cpu"]
    subprocess.run([python, "-m", "pip", *install], check=True)
    fresh[:3].write_csv(tmp_path / "test.csv")
    read_only = ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', pack]
    submit = [python, pack / "submit.py", "test.csv", "submission.csv"]
    bare = {"HOME": str(tmp_path), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    subprocess.run([*offline, *read_only, *submit], check=True, cwd=tmp_path, env=bare)
    expected = recover(fresh[:3], bank=small_bank, mode="leaderboard", device="cpu")
    assert pl.read_csv(tmp_path / "submission.csv").equals(expected)
