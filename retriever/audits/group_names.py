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


def write_names(path: StrPath, groups: list[PromptGroup], checks: list[str]) -> None:
    """`checks` has a checksum of each group's rows, by which `read_names` knows the group again."""
    rows = [(at + 1, group.prompt, group.rows, checks[at]) for at, group in enumerate(groups)]
    schema = {"group": pl.Int64, "name": pl.String, "rows": pl.Int64, "check": pl.String}
    write_table(pl.DataFrame(rows, schema, orient="row"), path)
    log.info("Wrote %s. Edit its names and run the same command again. Equal names merge.", path)


def read_names(path: StrPath, checks: list[str], encoding: str | None) -> list[str]:
    """Read each group's name, or "" where the file gives none.

    A file that has other `checks` was written for other groups, and is refused.
    """
    table = read_table(Path(path), {"id_column": "group", "encoding": encoding})
    columns = {key(cells.name): as_text(cells).fill_null("").str.strip_chars() for cells in table}
    names = next((columns[name] for name in _NAME_COLUMNS if name in columns), None)
    if names is None or "group" not in columns:
        raise InputError(
            f"{path} needs the columns `group` and `name`. Delete it to get a new one."
        )
    if "check" not in columns:
        log.info("%s has no column `check`, so its names go by the groups' numbers alone.", path)
    written, found = columns.get("check", [""] * len(names)), {}
    for group, name, check in zip(columns["group"], names, written, strict=True):
        group, name = group.removesuffix(".0"), normalize(name)
        number = int(group) if group.isdecimal() and len(group) < 9 else 0
        if not 0 < number <= len(checks) or check.lower() not in ("", checks[number - 1]):
            raise InputError(
                f"Group {group[:20]!r} of {path} is none that these pairs and options give. "
                "Run the command as it was when the file was written, or delete the file."
            )
        if found.setdefault(number, name) != name:
            raise InputError(f"{path} names group {number} twice. Keep one of the rows.")
    return [found.get(number, "") for number in range(1, len(checks) + 1)]
