"""Keep text from running as a formula when a CSV or TSV file is opened in a spreadsheet.

A cell that starts like a formula gets one apostrophe in front. So does a cell that already
starts with apostrophes and then like a formula, which lets the reader undo it exactly.
"""

import polars as pl

_RISKY = r"'*(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
_PLAIN_ID = r"^[\p{L}\p{N}_.@-]+$"  # with no bracket or bar, it can call no function or program


def is_risky(cells: pl.Expr, are_ids: bool) -> pl.Expr:
    risky = cells.str.contains(f"^{_RISKY}") & ~cells.str.contains(_NUMBER)
    return risky & ~cells.str.contains(_PLAIN_ID) if are_ids else risky


def escape(cells: pl.Expr, are_ids: bool) -> pl.Expr:
    return pl.when(is_risky(cells, are_ids)).then(cells.str.replace("^", "'")).otherwise(cells)


def unescape(cells: pl.Expr) -> pl.Expr:
    return pl.when(cells.str.contains(f"^'{_RISKY}")).then(cells.str.slice(1)).otherwise(cells)
