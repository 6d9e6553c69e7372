"""`bank pack`: one folder that answers with no network, as a Kaggle notebook must."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import get_args

import polars as pl

from ...index import starter
from ...index.bank import derived
from ...index.bank.source import DERIVED
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.errors import InputError, ModelError
from ...index.files import StrPath
from ...index.models.download import Model, Precision, model_folder, write_card
from ...index.progress import log, task
from ...index.vectors.string_array import StringArray
from ..fitting.locations import PACKED_STARTER, fingerprint
from ..fitting.models import Models
from ..fitting.pretrained import shipped_file
from ..fitting.refresh import open_or_fit

# The packages that answering imports. Building a bank needs more, but a pack never builds one.
_NEEDS = (
    "filelock joblib lemminflect narwhals numpy platformdirs polars py3langid pystemmer rapidfuzz "
    "safetensors threadpoolctl tokenizers"
).split()
_CUDA_12 = "onnxruntime-gpu>=1.23.2,<1.27"  # Kaggle has CUDA 12.8, and later releases need 13
_PLATFORMS = [f"manylinux_2_{minor}_x86_64" for minor in range(17, 36)] + ["manylinux2014_x86_64"]


def pack(
    bank: StrPath | None, out: StrPath, *, python_version: str | None = None, gpu: bool = False
) -> Path:
    """Make a folder that answers with no network, and return its path.

    It holds the fitted bank, its models, this code, Linux x86-64 wheels, and `submit.py`.

    Args:
        bank: The bank's folder. None is the starter bank.
        out: The folder to make.
        python_version: The notebook's Python, such as "3.12". None is the one that is running.
        gpu: Whether to pack ONNX Runtime's CUDA build.
    """
    target = Path(out)
    if target.exists():
        raise InputError(f"{out} exists. Choose a new folder.")
    python = python_version or f"{sys.version_info.major}.{sys.version_info.minor}"
    major, *rest = python.split(".")
    if major != "3" or len(rest) not in (1, 2) or not all(map(str.isdecimal, rest)):
        raise InputError(f"--python-version is {python!r}. Give one such as 3.12.")
    python, ours = f"3.{rest[0]}", Models("cpu")
    opened = open_or_fit(bank, ours)
    target.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.resolve().parent) as scratch:
        draft = Path(scratch) / "pack"
        _download_wheels(draft / "wheels", python, gpu)
        about = {"python": python, "device": "auto" if gpu else "cpu"}
        (draft / "pack.json").write_text(json.dumps(about))
        models = draft / "cache" / "models"
        for model in (ours.scorer.model, ours.encoder.model):
            _copy(model, models / model.folder.name, gpu)
        base = ours.encoder.vocabulary
        shutil.copytree(
            base, models / base.name, ignore=shutil.ignore_patterns("int8.*", "float32.*")
        )
        parent, fitted = draft / "cache" / PACKED_STARTER, opened.fitted
        if source := opened.bank:
            parent, settings = draft / "bank" / DERIVED, source.settings
            if opened.text_encoder:
                # Rename the encoder, since its name may be a local path that the notebook lacks.
                settings = replace(
                    settings, encoder=f"packed/{Path(opened.text_encoder.model.name).name}"
                )
                name = model_folder(str(settings.encoder)).name
                _copy(opened.text_encoder.model, models / name, gpu)
            parent.mkdir(parents=True)
            no_rows = pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN, PROMPT), pl.String))
            source = replace(source, folder=parent.parent, settings=settings).with_rows(no_rows)
            source.commit()
            blank = StringArray.from_texts([""] * len(fitted.pairs.originals))
            fitted = replace(fitted, pairs=replace(fitted.pairs, originals=blank, rewrites=blank))
        derived.save(parent / fingerprint(source, opened.text_encoder), fitted)
        packages = Path(starter.__file__).parents[2]
        for name in ("index", "rerank", "retriever"):
            skipped = shutil.ignore_patterns("__pycache__", "submit.py", shipped_file().name)
            shutil.copytree(packages / name, draft / "code" / "unprompt" / name, ignore=skipped)
        shutil.copy(Path(__file__).with_name("submit.py"), draft)
        draft.rename(target)
    log.info(
        "The pack holds %s prompts, the numbers fitted to the bank, the models, this code and the "
        "wheels. It holds no stored row: no original, no rewrite and no other column.",
        f"{len(fitted.prompts):,}",
    )
    return target


def _copy(model: Model, folder: Path, gpu: bool) -> None:
    """Copy a model with only the graphs that the notebook runs, and a card that fits any name."""
    used: set[Precision] = {"int8", model.gpu_precision, "float32"} if gpu else {"int8"}
    for precision in used:
        model.graph(precision)
    unused = shutil.ignore_patterns(*(f"{p}.*" for p in get_args(Precision) if p not in used))
    shutil.copytree(model.folder, folder, ignore=unused)
    write_card(folder, model.revision, model.max_tokens)
    (folder / "vocabulary.checksums").write_text("{}")


def _download_wheels(folder: Path, python_version: str, gpu: bool) -> None:
    # Pin the installed minor versions, since a later release may have another interface.
    needs = [f"{name}=={'.'.join(version(name).split('.')[:2])}.*" for name in _NEEDS]
    needs += ["faiss-cpu>=1.14.2", _CUDA_12 if gpu else "onnxruntime>=1.23.2"]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += [f"--python-version={python_version}", *(f"--platform={tag}" for tag in _PLATFORMS)]
    with task("Downloading wheels"):
        pip = subprocess.run([*command, f"--dest={folder}", *needs], capture_output=True, text=True)
    if pip.returncode:
        reason = pip.stderr.strip().rpartition("\n")[2]
        raise ModelError(
            f"pip could not download the wheels ({reason}). Check --python-version and the network."
        )
