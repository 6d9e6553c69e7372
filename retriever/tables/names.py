"""Recognize a table's columns by their names."""

import re
from collections.abc import Sequence
from typing import TypedDict

from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from . import chat_forms

INDEX = "index"  # the column that a data frame's index is read into
NUMBER = "#number"  # a row's place in its table, counting the blank rows that were skipped


class Reading(TypedDict, total=False):
    """The keyword arguments of everything that reads a table."""

    original_column: str | None
    rewritten_column: str | None
    prompt_column: str | None
    id_column: str | None
    encoding: str | None
    sheet: str | None
    no_header: bool
    raw: bool


# Tiers of names: a match in an earlier tier wins, and two in one tier are ambiguous.
TIERS = {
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
        "response target targettext result",
        "revised revisedtext revision edited corrected paraphrase completion",
    ],
    PROMPT: [
        "gtrewriteprompt rewritepromptog",  # beside these, rewrite_prompt is someone's prediction
        "rewriteprompt",
        "prompt prompts instruction instructions styleprompt",
    ],
}
# These names are as likely to head a column of labels, such as "pass" and "fail", as of texts.
WEAK = frozenset("text source result response target revised revision edited corrected".split())
OPTIONS = {ID: "id", ORIGINAL: "original", REWRITTEN: "rewritten", PROMPT: "prompt"}

_ROLES = {name: role for role, tiers in TIERS.items() for name in " ".join(tiers).split()}
_ID_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:id|uu?id|guid)|(?:row|pair)id)|.*[a-z]I[Dd]")
_INDEX_NAMES = "index", "idx", "__index_level_0__", "unnamed: 0", "column_1"


def key(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold() or name


def role_of(name: str) -> str | None:
    return _ROLES.get(key(name))


def chosen(role: str, reading: Reading) -> str | None:
    return None if (name := reading.get(f"{OPTIONS[role]}_column")) is None else str(name)


def column_list(names: str | Sequence[str]) -> list[str]:
    """An option's one or more columns. A frame's columns may be named by numbers."""
    return [names] if isinstance(names, str) else list(map(str, names))


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name[-100:]))


def is_index_name(name: str) -> bool:
    return name.lower() in _INDEX_NAMES


def may_hold_ids(name: str, id_column: str | None = None) -> bool:
    return is_id_name(name) or is_index_name(name) or key(name) == key(id_column or ID)


def recognized(cells: Sequence[str], reading: Reading) -> list[int]:
    """The positions of the cells that name a known or chosen column, or a chosen field's column."""
    names = [name for role in OPTIONS if (name := chosen(role, reading))]
    known = {
        *_ROLES,
        *chat_forms.COLUMNS,
        *map(key, names),
        *(key(name.partition(".")[0]) for name in names),
    }
    return [at for at, cell in enumerate(cells) if len(cell) < 200 and key(cell) in known]


def header_names(cells: Sequence[str]) -> list[str]:
    """A unique name for each header cell, since some are blank (index columns) and some repeat."""
    names: list[str] = []
    for position, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{position}"
        while name in names:
            name += "_"  # still the same `key`, so a doubled role is reported as ambiguous
        names.append(name)
    return names


def check_reading(reading: Reading) -> None:
    """Raise TypeError for an unknown key, so that `**reading` cannot hide a misspelt keyword."""
    for name in reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
