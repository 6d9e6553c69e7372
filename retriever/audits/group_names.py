"""The small table in which a curator renames and merges the groups of `discover`."""

from pathlib import Path

import polars as pl

from ...index.errors import InputError
from ...index.files import StrPath
from ...index.pair import normalize
from ...index.progress import log
from ..tables import read_table, write_table
from ..tables.names import key
from ..tables.stacking import as_text
from .findings import PromptGroup

_NAME_COLUMNS = "name", "rewriteprompt", "prompt", "instruction"


def write_names(path: StrPath, groups: list[PromptGroup]) -> None:
    rows = [(number, group.prompt, group.rows) for number, group in enumerate(groups, 1)]
    schema = {"group": pl.Int64, "name": pl.String, "rows": pl.Int64}
    write_table(pl.DataFrame(rows, schema, orient="row"), path)
    log.info("Wrote %s. Edit its names and run the same command again. Equal names merge.", path)


def read_names(path: StrPath, sizes: list[int], encoding: str | None) -> list[str]:
    """Read each group's name, or "" where the file gives none.

    `sizes` has the groups' row counts in order, to check that the file was written for them.
    """
    table = read_table(Path(path), {"id_column": "group", "encoding": encoding})
    columns = {key(cells.name): as_text(cells).fill_null("").str.strip_chars() for cells in table}
    names = next((columns[name] for name in _NAME_COLUMNS if name in columns), None)
    if names is None or "group" not in columns:
        raise InputError(
            f"{path} needs the columns `group` and `name`. Delete it to get a new one."
        )
    counts, found = columns.get("rows", [""] * len(names)), {}
    for group, name, count in zip(columns["group"], names, counts, strict=True):
        group, name = group.removesuffix(".0"), normalize(name)
        number = int(group) if group.isdecimal() and len(group) < 9 else 0
        count = "".join(filter(str.isdecimal, count.removesuffix(".0")))  # it may be typed as 1,200
        if not 0 < number <= len(sizes) or count not in ("", str(sizes[number - 1])):
            raise InputError(
                f"Group {group[:20]!r} of {path} is none that these pairs and options give. "
                "Run the command as it was when the file was written, or delete the file."
            )
        if found.setdefault(number, name) != name:
            raise InputError(f"{path} names group {number} twice. Keep one of the rows.")
    return [found.get(number, "") for number in range(1, len(sizes) + 1)]
