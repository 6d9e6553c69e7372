"""`bank export`: a bank's rows, whole."""

import polars as pl

from ...index import starter
from ...index.bank.source import Bank
from ...index.errors import BankError
from ...index.files import StrPath
from ..tables import check_output, stacked, write_table


def export(
    bank: StrPath | None = None, out: StrPath | None = None, *, raw: bool = False
) -> pl.DataFrame:
    """A bank's rows, whole."""
    check_output(out)
    rows = starter_rows()
    if bank is not None:
        opened = Bank.open(bank)
        try:
            rows = opened.rows()
        except (BankError, OSError):  # damaged, unless a writer has just replaced it
            rows = Bank.open(bank).rows()
    if out is not None:
        write_table(rows, out, {"raw": raw})
    return rows


def starter_rows() -> pl.DataFrame:
    text = starter.FOLDER
    return stacked([starter.pairs(text), starter.prompts(text)])
