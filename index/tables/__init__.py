"""Tables in and out, in every format, under Kaggle's column names."""

from .columns import ID, ORIGINAL, PROMPT, REWRITTEN, Reading, column, find, identified, named
from .reading import Source, label, read_batches, read_table, source_list
from .writing import FORMATS, check_output, write_frames, write_table

__all__ = [
    "FORMATS",
    "ID",
    "ORIGINAL",
    "PROMPT",
    "REWRITTEN",
    "Reading",
    "Source",
    "check_output",
    "column",
    "find",
    "identified",
    "label",
    "named",
    "read_batches",
    "read_table",
    "source_list",
    "write_frames",
    "write_table",
]
