"""Find the one table in a workbook."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl

from ...index.errors import InputError, first_line
from ...index.progress import log
from .extent import check_extent
from .grid import Row
from .names import Reading, recognized
from .signatures import SHEETS, format_of

_NEWER_ERROR = re.compile(
    rb"v>#(?:SPILL|CALC|FIELD|BLOCKED|BUSY|CONNECT|UNKNOWN|PYTHON|TIMEOUT|EXTERNAL)!<"
)
_PADDED = r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-31 (\d\d:\d\d:\d\d)$"


class SheetError(InputError):
    """An error that the user mends by choosing a sheet. `sheets` has the titles to choose from."""

    def __init__(self, message: str, sheets: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.sheets = list(sheets)


def sheet_titles(content: bytes) -> list[str]:
    """The sheet titles of a workbook that is known to be readable, or [] for any other file."""
    import fastexcel

    is_book = format_of(io.BytesIO(content)) == SHEETS
    return fastexcel.read_excel(content).sheet_names if is_book else []


def sheet_rows(file: IO[bytes], reading: Reading, name: str) -> Iterator[Row]:
    import fastexcel

    content = file.read()
    if zipfile.is_zipfile(io.BytesIO(content)):
        check_extent(zipfile.ZipFile(io.BytesIO(content)), name)
    try:
        book = fastexcel.read_excel(_with_plain_errors(content))
        sheets = {title: _visible_cells(book, title) for title in book.sheet_names}
    except fastexcel.FastExcelError as error:
        raise InputError(f"Cannot read {name}: {first_line(error)}. Save it as XLSX.") from error
    sheets = {title: sheet for title, sheet in sheets.items() if len(sheet)}
    if not sheets:
        return iter(())
    if wanted := reading.get("sheet"):
        found = [title for title in sheets if title.casefold() == wanted.casefold()]
        if not found:
            listed = ", ".join(map(repr, sheets))
            raise SheetError(
                f"{name} has no table on a sheet {wanted!r}. Choose from: {listed}.", sheets
            )
        return enumerate(sheets[found[0]].iter_rows(), 1)
    known = {
        title: max(len(recognized(cells, reading)) for cells in sheet.head(50).rows())
        for title, sheet in sheets.items()
    }
    best, *rivals = (title for title in sheets if known[title] >= min(max(known.values()), 2))
    if rivals:
        both = f"{best!r} and {rivals[0]!r}"
        raise SheetError(f"{name} has tables on the sheets {both}. Choose with --sheet.", sheets)
    titles = list(sheets)
    for title in titles[titles.index(best) + 1 :]:
        if sheets[title].width == sheets[best].width > 1:
            raise SheetError(
                f"{name}: the sheet {title!r} has no header, and may go on with the table in "
                f"{best!r}. Move its rows there, or choose one with --sheet.",
                sheets,
            )
    if len(sheets) > 1:
        log.info("%s: reading the sheet %r alone.", name, best)
    return enumerate(sheets[best].iter_rows(), 1)


def _with_plain_errors(content: bytes) -> bytes:
    """Replace Excel's newer error values with #N/A, or fastexcel refuses the whole workbook."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    book, mended = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
    if not any(_NEWER_ERROR.search(book.read(name)) for name in sheets):
        return content
    with zipfile.ZipFile(mended, "w") as copy:
        for name in book.namelist():
            part = book.read(name)
            copy.writestr(name, _NEWER_ERROR.sub(b"v>#N/A<", part) if name in sheets else part)
    return mended.getvalue()


def _visible_cells(book: Any, title: str) -> pl.DataFrame:
    """A sheet's cells as text, or an empty frame if the sheet is hidden.

    A sheet stores a date with the time 00:00:00, and a time with the date of day zero. That
    padding is removed.
    """
    sheet = book.load_sheet(title, header_row=None, dtypes="string")
    if sheet.visible != "visible":
        return pl.DataFrame()
    cells = sheet.to_polars().fill_null("")
    for column in cells:
        if column.str.contains(_PADDED).any():
            dates = book.load_sheet(title, header_row=None, dtypes="datetime").to_polars()
            bare = column.str.replace(_PADDED, "${1}${2}")
            cells = cells.with_columns(bare.zip_with(dates[column.name].is_not_null(), column))
    return cells
