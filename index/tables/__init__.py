"""Tables in and out, in every format, under Kaggle's column names."""

from .columns import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    column,
    holds_pairs,
    identified,
    named,
)
from .reading import Source, label, read_batches, read_table, source_list, stacked
from .writing import FORMATS, check_output, check_sheet, extension, write_frames, write_table

__all__ = [
    "FORMATS",
    "ID",
    "ORIGINAL",
    "PROMPT",
    "REWRITTEN",
    "Reading",
    "Source",
    "check_output",
    "check_sheet",
    "column",
    "extension",
    "holds_pairs",
    "identified",
    "label",
    "named",
    "read_batches",
    "read_table",
    "source_list",
    "stacked",
    "write_frames",
    "write_table",
]
