"""Rows from folders of documents, matched by their file names."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...index.columns import ID
from ...index.errors import InputError
from ...index.progress import log
from ...index.text.words import encodable
from .documents import read_text
from .sources import Documents, files_in, label


def document_rows(source: Documents, encoding: str | None) -> Iterator[dict[str, str | None]]:
    """Yield a row for each file name, which is its id. A folder without that file gives None."""
    rows: dict[str, dict[str, Path]] = {}
    names = {
        role: [file.relative_to(folder) for file in files_in(folder)]
        for role, folder in source.folders.items()
    }
    stems = Counter((role, _stem(name)) for role in names for name in names[role])
    shared = {stem for (_, stem), count in stems.items() if count > 1}
    for role in names:
        for name in names[role]:  # a.docx matches a.txt, unless one folder has both
            rows.setdefault(str(name) if _stem(name) in shared else _stem(name), {})[role] = name
    lone = [next(iter(row.values())) for row in rows.values() if len(row) < len(names)]
    if len(lone) == len(rows):
        raise InputError(
            f"{label(source)}: no file names match. Name each rewrite as its original."
        )
    if lone:
        log.info("%s: no match for %d of the files, such as %s.", label(source), len(lone), lone[0])
    for row in rows.values():
        texts = {role: read_text(source.folders[role] / row[role], encoding) for role in row}
        yield {ID: encodable(next(iter(row.values())).as_posix())} | dict.fromkeys(names) | texts


def _stem(name: Path) -> str:
    return str(name.with_suffix("")).casefold()
