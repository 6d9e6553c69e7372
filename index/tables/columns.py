"""Which column holds what."""

import re
from collections.abc import Sequence
from typing import TypedDict

import polars as pl

from ..errors import InputError

ID, ORIGINAL, REWRITTEN, PROMPT = "id", "original_text", "rewritten_text", "rewrite_prompt"


class Reading(TypedDict, total=False):
    """The keyword arguments of everything that reads a table."""

    original_column: str | None
    rewritten_column: str | None
    prompt_column: str | None
    id_column: str | None
    encoding: str | None
    raw: bool


# Tiers of names: a match in an earlier tier wins, and two in one tier are ambiguous.
_NAMES = {
    ID: ["id"],
    ORIGINAL: [
        "originaltext",
        "original originals originalsentence input inputtext sourcetext before",
        "text",
        "source",
    ],
    REWRITTEN: [
        "rewrittentext",
        "rewritten rewrite rewrites rewritetext rewrittensentence resultsentence output outputtext"
        " after",
        "result response target targettext",
    ],
    PROMPT: [
        "gtrewriteprompt rewritepromptog",  # beside these, rewrite_prompt is someone's prediction
        "rewriteprompt",
        "prompt prompts instruction instructions styleprompt",
    ],
}
_OPTIONS = {ID: "id", ORIGINAL: "original", REWRITTEN: "rewritten", PROMPT: "prompt"}
_KNOWN = {name for tiers in _NAMES.values() for tier in tiers for name in tier.split()}


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold() or name


def recognized(cells: Sequence[str], reading: Reading) -> list[int]:
    """The positions of the cells that name a column we use."""
    chosen = {_key(str(name)) for role in _OPTIONS if (name := _chosen(role, reading))}
    keys = (_key(cell) if len(cell) < 200 else "" for cell in cells)
    return [position for position, key in enumerate(keys) if key in _KNOWN or key in chosen]


def header_names(cells: Sequence[str]) -> list[str]:
    """A name for every column: index columns have none, and some come twice."""
    names: list[str] = []
    for position, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{position}"
        while name in names:
            name += "_"  # still the same to `_key`, so a doubled role is reported as ambiguous
        names.append(name)
    return names


def column(frame: pl.DataFrame, name: str, label: str) -> str:
    """The column that a user named, in whatever letter case."""
    if name in frame.columns:
        return name
    matches = [other for other in frame.columns if _key(other) == _key(name)]
    if len(matches) != 1:
        raise InputError(f"{label} has no column {name!r}. Choose from: {_listed(frame)}.")
    return matches[0]


def find(frame: pl.DataFrame, role: str, reading: Reading, label: str) -> str | None:
    if name := _chosen(role, reading):
        return column(frame, name, label)
    taken = {column(frame, name, label) for other in _OPTIONS if (name := _chosen(other, reading))}
    for tier in _NAMES[role]:
        matches = [n for n in frame.columns if _key(n) in tier.split() and n not in taken]
        if len(matches) > 1:
            raise InputError(
                f"{label}: both {matches[0]!r} and {matches[1]!r} could be {role}. "
                f"Choose with --{_OPTIONS[role]}-column."
            )
        if matches:
            return matches[0]
    return None


def holds_pairs(frame: pl.DataFrame, reading: Reading, label: str) -> bool:
    """Whether a table with prompts is more than a list of them, as its columns suggest."""
    if frame.width == 1:
        return False
    found = [name for role in (ORIGINAL, REWRITTEN) if (name := find(frame, role, reading, label))]
    if len(found) == 2 or any(_key(name) not in ("text", "source") for name in found):
        return True
    ours = [find(frame, role, reading, label) for role in (ID, PROMPT)]
    texts = frame.head(1000).select(pl.col(pl.String).exclude([name for name in ours if name]))
    # Two columns of mostly different sentences are a pair's texts under names that we lack.
    return sum(c.filter(c.str.contains(" ")).n_unique() > max(len(c) / 2, 2) for c in texts) > 1


def check_reading(reading: Reading) -> None:
    """A misspelt keyword lands among these, and must not pass for a default."""
    for name in reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")


def named(
    frame: pl.DataFrame,
    reading: Reading,
    label: str,
    need: Sequence[str] = (),
    want: Sequence[str] = (),
) -> pl.DataFrame:
    """The frame with Kaggle's names on the needed and wanted columns. No column is lost."""
    found = {role: find(frame, role, reading, label) for role in (*need, *want)}
    for role in need:
        if not found[role]:
            raise InputError(
                f"{label} has no {role} column (it has: {_listed(frame)}). "
                f"Add a header row, or name the column with --{_OPTIONS[role]}-column."
            )
    renames = {name: role for role, name in found.items() if name}
    if len(renames) < sum(map(bool, found.values())):
        raise InputError(
            f"{label}: one column is named for two jobs. Check the --*-column options."
        )
    for name, role in renames.items():
        if role != ID and (frame[name].dtype.is_nested() or frame[name].dtype == pl.Object):
            raise InputError(f"{label}: {name!r} holds lists or objects. Give one text a cell.")
    displaced = {role: f"other_{role}" for role in renames.values() if role in frame.columns}
    frame = frame.rename(displaced | renames)
    return frame.cast({role: pl.String for role in renames.values() if role != ID})


def identified(frame: pl.DataFrame, first: int = 0) -> pl.DataFrame:
    """Give each row that lacks an id its number, from 0."""
    number = pl.int_range(first, first + len(frame))
    if ID not in frame.columns:
        return frame.with_columns(number.alias(ID))
    if frame[ID].null_count():  # a bare number could be another row's id
        return frame.with_columns(pl.col(ID).cast(pl.String).fill_null(pl.format("row-{}", number)))
    return frame


def _chosen(role: str, reading: Reading) -> str | None:
    return reading.get(f"{_OPTIONS[role]}_column")


def _listed(frame: pl.DataFrame) -> str:
    return ", ".join(repr(name[:30]) for name in frame.columns[:12]) or "no columns"
