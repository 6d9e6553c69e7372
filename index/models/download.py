"""Exported models: fetched and converted once, then read from the cache with no hub call."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ..errors import ModelError
from ..files import cache_folder, digest
from ..progress import log, task

Kind = Literal["encoder", "reader"]

SCORER = "sentence-transformers/sentence-t5-base"
REVISIONS = {SCORER: "fc5d4628481afbbaaacd7af6bb07cf9d3865f781"}
EXPORT_VERSION = "1"  # raise when onnx_export.py or quantize.py writes something else


@dataclass(frozen=True)
class Model:
    name: str
    kind: Kind
    folder: Path
    revision: str
    max_tokens: int


def model_folder(name: str, kind: Kind = "encoder") -> Path:
    """A model's folder in the cache. A local model gets a new one when its files change."""
    local = sorted(Path(name).rglob("*.safetensors")) if Path(name).is_absolute() else []
    stamps = [str(file.stat().st_mtime_ns) for file in local]
    key = digest(name, REVISIONS.get(name, ""), EXPORT_VERSION, *stamps)
    key = key if kind == "encoder" else digest(key, kind)
    return cache_folder() / "models" / f"{Path(name).name[:60]}-{key[:12]}"


def model_name(name: str) -> str:
    """The name to remember a model by: a local folder must be found again from anywhere."""
    return str(Path(name).resolve()) if (Path(name) / "config.json").is_file() else name


def prepare(name: str, kind: Kind = "encoder") -> Model:
    name = model_name(name)
    folder = model_folder(name, kind)
    if not _whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _whole(folder):
                _export(name, kind, folder)
    card = json.loads((folder / "card.json").read_text())
    return Model(name, kind, folder, card["revision"], card["max_tokens"])


def _whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / "card.json").read_text())["sizes"]
        return all((folder / file).stat().st_size == size for file, size in sizes.items())
    except (OSError, ValueError):
        return False


def _export(name: str, kind: Kind, folder: Path) -> None:
    """Export in a child process, so that torch never shares one with faiss or with an answer."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    log.info("Fetching and converting %s. This happens once.", name)
    with task(f"Preparing {name}"):
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.onnx_export", name, kind, str(folder)],
            capture_output=True,
            text=True,
            errors="replace",
        )
    if child.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        reason = child.stderr.strip().rpartition("\n")[2]
        raise ModelError(
            f"Cannot prepare the model {name} ({reason}). Check its name, the free disk space, "
            "and that huggingface.co can be reached: a model's first use needs it."
        )
