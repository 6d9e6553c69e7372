"""`bank export`: all of a bank's stored rows and columns."""

import polars as pl

from ...index import starter
from ...index.bank.source import Bank
from ...index.errors import BankError
from ...index.files import StrPath
from ..tables import check_output, stacked, write_table


def export(
    bank: StrPath | None = None, out: StrPath | None = None, *, raw: bool = False
) -> pl.DataFrame:
    """Return all of a bank's stored rows and columns, and write them to `out` if it is given.

    Args:
        bank: The bank's folder. None is the starter bank.
        out: Where to write the rows. Its extension sets the format.
        raw: Whether to leave formulas unescaped in CSV and TSV.
    """
    check_output(out)
    if bank is None:
        rows = starter_rows()
    else:
        opened = Bank.open(bank)
        try:
            rows = opened.rows()
        except (BankError, OSError):  # The bank is damaged, unless a writer has just replaced it.
            rows = Bank.open(bank).rows()
    if out is not None:
        write_table(rows, out, {"raw": raw})
    return rows


def starter_rows() -> pl.DataFrame:
    text = starter.FOLDER
    return stacked([starter.pairs(text), starter.prompts(text)])
