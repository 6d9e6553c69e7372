"""Tables in and out, in every format, under Kaggle's column names."""

from .columns import ID, ORIGINAL, PROMPT, REWRITTEN, Reading, column, identified, named
from .reading import Source, label, read_batches, read_table, source_list
from .writing import check_output, write_frames, write_table

__all__ = [
    "ID",
    "ORIGINAL",
    "PROMPT",
    "REWRITTEN",
    "Reading",
    "Source",
    "check_output",
    "column",
    "identified",
    "label",
    "named",
    "read_batches",
    "read_table",
    "source_list",
    "write_frames",
    "write_table",
]
