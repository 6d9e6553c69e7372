"""Read and write tables in every format, and map their columns to Kaggle's names."""

from .columns import holds_pairs, identified, named
from .fields import column
from .names import Reading
from .reading import named_batches, read_batches, read_named, read_table
from .sources import FORMATS, Source, extension, label, parts, source_list
from .stacking import stacked
from .writing import check_output, check_sheet, write_frames, write_table

__all__ = [
    "FORMATS",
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
    "named_batches",
    "parts",
    "read_batches",
    "read_named",
    "read_table",
    "source_list",
    "stacked",
    "write_frames",
    "write_table",
]
