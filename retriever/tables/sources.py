"""What a user may give for a table, and the files that it stands for."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from ...index.bank.source import is_bank
from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.errors import InputError
from ...index.files import StrPath
from ...index.progress import log
from . import chat_forms as forms
from .frames import KINDS, is_frame
from .names import role_of

FORMATS = ("csv", "tsv", "json", "jsonl", "ndjson", "parquet", "xlsx")
TABLES = (*FORMATS, "arrow", "feather", "ipc", "xls", "ods")
_ROLES = (ORIGINAL, REWRITTEN, PROMPT)
# These are skipped: files that tools and people leave beside the data.
_ASIDE = """_SUCCESS _metadata _common_metadata __MACOSX Thumbs.db desktop.ini dataset_info.json
    dataset_infos.json dataset_dict.json dataset-metadata.json""".split()
_ABOUT = "readme", "license", "licence"


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class Documents:
    """A table made of folders of documents: each folder is a column, and each file name a row."""

    folders: dict[str, Path]  # by role


@dataclass(frozen=True)
class Batch:
    """The two files of a batch job."""

    requests: StrPath
    results: StrPath


Frame = Any  # a table in memory, of a kind that `frames.is_frame` knows
Part = StrPath | Frame | Upload | Documents | Batch
Source = Part | Sequence[Part]


def label(source: Source) -> str:
    if is_frame(source):
        return "The frame"
    if isinstance(source, Upload):
        return source.name
    if isinstance(source, Documents):
        return " with ".join(map(str, source.folders.values()))
    if isinstance(source, Batch):
        return f"{source.requests} with {source.results}"
    if isinstance(source, str | os.PathLike):
        return "Standard input" if source == "-" else str(source)
    each = source_list(source)
    more = f" (with {len(each) - 1:,} more)" if len(each) > 1 else ""
    return label(each[0]) + more if each else "The empty list"


def source_list(source: Source) -> list[Part]:
    each = [source] if is_frame(source) or not isinstance(source, list | tuple) else list(source)
    for part in each:
        if not (isinstance(part, str | os.PathLike | Upload | Documents | Batch) or is_frame(part)):
            hint = " Of a data set, choose one split. If it streams, `map` a Recoverer over it."
            hint *= hasattr(part, "with_format")
            raise InputError(f"A {type(part).__name__} is no table. Give {KINDS}.{hint}")
    return each


def extension(name: str) -> str:
    """A file name's extension in lower case, ignoring a final `.gz`."""
    return name.lower().removesuffix(".gz").rpartition(".")[2]


def parts(source: Source) -> list[Part]:
    """Split a source into single tables.

    A folder gives the tables inside it or, if it holds documents, one column of a `Documents`.
    """
    found: list[Part] = []
    columns: list[Path] = []
    for part in source_list(source):
        if not (folder := as_folder(part)):
            found.append(part)
            continue
        files = [file for file in files_in(folder) if file.name.lower().split(".")[0] not in _ABOUT]
        tables = [file for file in files if extension(file.name) in TABLES]
        if tables and 2 * len(tables) >= len(files):
            if len(tables) < len(files):
                other = next(file for file in files if file not in tables)
                log.info("%s: files that are no tables, such as %s, are skipped.", part, other.name)
            found += tables
        else:
            inside = [
                f for f in sorted(folder.iterdir()) if f.is_dir() and role_of(f.name) in _ROLES
            ]
            columns += inside if len(inside) > 1 else [folder]
    if columns:
        found.append(_documents(columns))
    if not found:
        raise InputError("No table was given. Give a file or a folder.")
    return _batches_joined(found) if len(found) > 1 else found


def _batches_joined(found: list[Part]) -> list[Part]:
    """Join each batch job's file of requests with its file of results, matching them in order."""
    fields = [_first_fields(part) for part in found]
    requests, results = (
        [at for at, own in enumerate(fields) if forms.BATCH_ID in own and not own.isdisjoint(names)]
        for names in (forms.BATCH_REQUESTS, forms.BATCH_RESULTS)
    )
    joined: dict[int, Any] = dict(enumerate(found))
    if len(requests) == len(results) and set(requests).isdisjoint(results):
        for request, result in zip(requests, results, strict=True):
            joined[request] = Batch(joined[request], joined.pop(result))
    return list(joined.values())


def _first_fields(part: Part) -> set[str]:
    """The field names of a JSON Lines file's first record, or an empty set if it has none."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        if isinstance(part, str | os.PathLike) and Path(part).is_file():
            with Path(part).open("rb") as file:
                return set(json.loads(file.readline(1 << 23)))
    return set()


def as_folder(part: Part) -> Path | None:
    if isinstance(part, str | os.PathLike) and part not in ("-", "") and Path(part).is_dir():
        return Path(part)
    return None


def files_in(folder: Path) -> list[Path]:
    """A folder's data files at any depth, in natural order (shard 10 after shard 9).

    For a saved Hugging Face data set, they are the files that its state.json lists.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = json.loads((folder / "state.json").read_bytes())["_data_files"]
        return [folder / Path(file["filename"]).name for file in listed]
    if is_bank(folder):
        raise InputError(f"{folder} is a bank. For its rows as a table, run `bank export`.")
    files = []
    for path in sorted(folder.iterdir(), key=_in_natural_order):
        if path.name not in _ASIDE and not path.name.startswith((".", "~")):
            files += files_in(path) if path.is_dir() else [path]
    return files


def _in_natural_order(path: Path) -> list[str]:
    runs = ("".join(run) for _, run in groupby(path.name, str.isdecimal))
    return [run.zfill(20) if run.isdecimal() else run for run in runs]


def _documents(folders: list[Path]) -> Documents:
    """Give each folder a role: by names such as `before` and `after`, or else by their order."""
    if not 2 <= len(folders) <= len(_ROLES):
        raise InputError(
            f"{folders[0]} holds no tables. For pairs of documents give two folders: the "
            "originals, and then the rewrites under the same file names."
        )
    roles, by_name = _ROLES[: len(folders)], {role_of(f.resolve().name): f for f in folders}
    if by_name.keys() == set(roles):
        folders = [by_name[role] for role in roles]
    return Documents(dict(zip(roles, folders, strict=True)))
