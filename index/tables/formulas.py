"""Keep text from running as a formula when a CSV or TSV file is opened in a spreadsheet.

A cell that starts like a formula gets one apostrophe in front. So does a cell that already
starts with apostrophes and then like a formula, which lets the reader undo it exactly.
"""

import polars as pl

_RISKY = r"'*(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"


def escape(cells: pl.Expr) -> pl.Expr:
    risky = cells.str.contains(f"^{_RISKY}") & ~cells.str.contains(_NUMBER)
    return pl.when(risky).then(cells.str.replace("^", "'")).otherwise(cells)


def unescape(cells: pl.Expr) -> pl.Expr:
    return pl.when(cells.str.contains(f"^'{_RISKY}")).then(cells.str.slice(1)).otherwise(cells)
