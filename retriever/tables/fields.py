"""Look up a column by the name that a user gave, or a field inside one by a dotted name."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...index.errors import InputError
from .names import key
from .stacking import series_of


@dataclass(frozen=True)
class Field:
    column: str
    path: tuple[str, ...] = ()  # keys and list positions inside its cells

    @classmethod
    def find(cls, frame: pl.DataFrame, name: str, label: str) -> "Field":
        """The column or nested field that `name` means, ignoring letter case and punctuation.

        A column's own name may have dots too, so the longest match is tried first.
        """
        steps = str(name).split(".")
        for count in range(len(steps), 0, -1):
            head = ".".join(steps[:count])
            matches = [other for other in frame.columns if key(other) == key(head)]
            if head in matches or len(matches) == 1:
                field = cls(head if head in matches else matches[0], tuple(steps[count:]))
                if field.path and len(frame) and field.cells(frame).is_null().all():
                    raise InputError(
                        f"{label}: {field.column!r} has no field {'.'.join(field.path)!r}. "
                        f"Choose from: {', '.join(text_fields(frame[field.column])) or 'none'}."
                    )
                return field
        raise InputError(f"{label} has no column {name!r}. Choose from: {listed(frame)}.")

    @property
    def name(self) -> str:
        return ".".join([self.column, *self.path])

    def cells(self, frame: pl.DataFrame) -> pl.Series:
        if self.column not in frame.columns:  # JSON may drop a key further on
            return pl.Series(self.column, [None] * len(frame))
        if not self.path:
            return frame[self.column]
        cells = frame[self.column].to_list()
        return series_of(self.name, [self._in(cell) for cell in cells])

    def _in(self, value: Any) -> Any:
        for step in self.path:
            value = parsed(value)
            if isinstance(value, dict):
                alike = (item for name, item in value.items() if key(str(name)) == key(step))
                value = value.get(step, next(alike, None))
            elif isinstance(value, list) and step.removeprefix("-").isdecimal():
                value = value[int(step)] if -len(value) <= int(step) < len(value) else None
            else:
                return None
        return value


def column(frame: pl.DataFrame, name: str, label: str) -> pl.Series:
    return Field.find(frame, name, label).cells(frame)


def parsed(cell: Any) -> Any:
    """The list or dict that a cell holds as JSON or, from pandas, as Python; else the cell."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        for parse in (json.loads, _from_python):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def _from_python(cell: str) -> Any:
    """Parse a Python literal. NumPy separates the dicts of a list by line breaks, not commas."""
    return ast.literal_eval(cell.replace("}\n {", "}, {"))


def text_fields(cells: pl.Series) -> list[str]:
    """The dotted names of the first texts inside a column's first cell."""

    def inside(value: Any, name: str) -> list[str]:
        if not isinstance(value, dict | list) or name.count(".") > 6:
            return [name] if isinstance(value, str) and name != cells.name else []
        items = value.items() if isinstance(value, dict) else enumerate(value[:2])
        return [found for step, item in items for found in inside(item, f"{name}.{step}")]

    first = cells.drop_nulls().head(1).to_list()
    return [name for cell in first for name in inside(parsed(cell), cells.name)][:8]


def listed(frame: pl.DataFrame) -> str:
    names = (name if len(name) < 50 else f"{name[:28]}…{name[-20:]}" for name in frame.columns[:12])
    return ", ".join(map(repr, names)) or "no columns"
