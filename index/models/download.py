"""A model's files in the cache: each is made on its first use, and then read with no hub call."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from filelock import FileLock

from ..errors import MissingExtra, ModelError, install_command
from ..files import cache_folder, checksum, digest, file_digest, flush
from ..progress import log, task
from .hub import downloads_for
from .published import PUBLISHED

if TYPE_CHECKING:
    from onnx import ModelProto

Kind = Literal["encoder", "reader"]
Precision = Literal["int8", "float16", "float32"]

EXPORT_VERSION = "2"  # raise it when the same model would be exported to different files


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path
    revision: str
    max_tokens: int
    # Builds the graph in a precision. None if torch exported the model, in int8 and float32.
    build: Callable[[Precision], "ModelProto"] | None
    gpu_precision: Precision = "float32"
    lengths: tuple[int, ...] = ()  # the token counts at which a single text runs as a CUDA graph

    @property
    def short_digest(self) -> str:
        """A hash of the model and its revision, which names its vectors in a cache."""
        return digest(self.folder.name, self.revision)[:12]

    def graph(self, precision: Precision) -> Path:
        if build := self.build:

            def write(draft: Path) -> None:
                (draft / f"{precision}.onnx").write_bytes(build(precision).SerializeToString())

            _ensure(self.name, self.folder, precision, write)
        return self.folder / f"{precision}.onnx"


def model_folder(name: str, kind: Kind = "encoder") -> Path:
    """A model's folder in the cache. A local model gets a new one when its files change."""
    local = sorted(Path(name).rglob("*.safetensors")) if Path(name).is_absolute() else []
    stamps = [str(file.stat().st_mtime_ns) for file in local]
    revision = PUBLISHED[name].revision if name in PUBLISHED else ""
    key = digest(name, kind, revision, EXPORT_VERSION, *stamps)
    return cache_folder() / "models" / f"{Path(name).name[:60]}-{key[:12]}"


def model_name(name: str) -> str:
    """The name to store for a model. A local folder's is absolute, to be found from anywhere."""
    return str(Path(name).resolve()) if (Path(name) / "config.json").is_file() else name


def prepare(name: str, kind: Kind = "encoder") -> Model:
    name = model_name(name)
    folder, known = model_folder(name, kind), PUBLISHED.get(name)
    if known and (known.head == "spans") == (kind == "reader"):
        _ensure(name, folder, "vocabulary", known.write_vocabulary)
        return Model(name, folder, known.revision, known.max_tokens, known.graph)
    _ensure(name, folder, "vocabulary", lambda draft: _export(name, kind, draft))
    card = json.loads((folder / "card.json").read_text())
    return Model(name, folder, card["revision"], card["max_tokens"], None)


def _ensure(name: str, folder: Path, part: str, write: Callable[[Path], None]) -> None:
    """Make a part of the model's files with `write`, unless it is already there and whole.

    A part is whole if its files have the checksums that were listed when it was written.
    """
    listing, draft = folder / f"{part}.checksums", folder.with_name(f"{folder.name}.draft")
    if _whole(listing):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with task(f"Fetching and preparing the model {name}"), FileLock(f"{folder}.lock"):
        if _whole(listing):
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            write(draft)
            folder.mkdir(exist_ok=True)
            sums = {file.name: checksum(file) for file in draft.iterdir()}
            for file in sums:
                flush(draft / file)
                (draft / file).replace(folder / file)
            listing.write_text(json.dumps(sums))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _whole(listing: Path) -> bool:
    try:
        sums = json.loads(listing.read_text())
        return all(checksum(listing.with_name(file)) == known for file, known in sums.items())
    except (OSError, ValueError, AttributeError):
        return False


def _export(name: str, kind: Kind, folder: Path) -> None:
    """Export in a child process, so that torch is never loaded beside faiss or while answering."""
    require_models(f"The model {name}")
    log.info("Fetching and converting %s. This happens once.", name)
    cache = downloads_for(name)
    child = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.onnx_export", name, kind, str(folder)],
        env=os.environ | ({"HF_HUB_CACHE": cache} if cache else {}),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2]
        raise ModelError(
            f"Cannot prepare the model {name} ({reason}). Check its name, the free disk space, "
            "and that huggingface.co can be reached: a model's first use needs it."
        )
    write_card(folder, file_digest(folder / "int8.onnx"), int(child.stdout.split()[-1]))


def write_card(folder: Path, revision: str, max_tokens: int) -> None:
    (folder / "card.json").write_text(json.dumps({"revision": revision, "max_tokens": max_tokens}))


def require_models(what: str) -> None:
    if not find_spec("sentence_transformers"):
        raise MissingExtra(f"{what} needs the extra `models`. Run: {install_command('models')}")
