"""Find the table in rows of cells: its separator, its header, and where its rows go wrong."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile, islice, tee
from typing import Any, TextIO

from ...index.errors import InputError
from ...index.progress import log
from .names import Reading, header_names, recognized

Row = tuple[int, Sequence[str]]  # a line number and the cells on it

_TOP = 200  # lines searched for the header
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text

csv.field_size_limit(2**31 - 1)


def delimited_rows(text: TextIO, reading: Reading, label: str) -> Iterator[Row]:
    start = text.tell()

    def lines() -> TextIO:
        text.seek(start)
        return text

    dialect = _dialect(lines, reading)
    reader = csv.reader(lines(), strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{label}, line {line}: a quotation mark is unmatched ({error}). Inside a quoted cell, "
            'write " as "".'
        ) from error


def _dialect(lines: Callable[[], Iterator[str]], reading: Reading) -> dict[str, Any]:
    """The `csv.reader` options for a file: its separator, spacing and quoting.

    The separator is the one that gives the header the most known names, or else the most columns.
    """
    top = list(islice(lines(), _TOP))
    trials = {mark: list(csv.reader(top, delimiter=mark)) for mark in ",\t;|"}
    headers = {mark: rows[header_position(rows, reading)] for mark, rows in trials.items() if rows}
    if not headers:
        return {}
    mark = max(headers, key=lambda m: (len(recognized(headers[m], reading)), len(headers[m])))
    header = headers[mark]
    if len(header) == 1:
        return {"delimiter": _NO_SEPARATOR}
    dialect: dict[str, Any] = {"delimiter": mark}
    dialect["skipinitialspace"] = len(header) > 1 and all(c.startswith(" ") for c in header[1:])
    if mark == "\t" and _every_line_is_a_row(lines(), len(header)):
        # If reading them as quoting would fail or join lines, the quotation marks are plain text.
        reader = csv.reader(lines(), strict=True, **dialect)
        try:
            quoted = sum(1 for _ in reader) == reader.line_num
        except csv.Error:
            quoted = False
        if not quoted:
            dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def _every_line_is_a_row(lines: Iterator[str], width: int) -> bool:
    below_titles = dropwhile(lambda line: "\t" not in line, lines)
    return all(line.count("\t") == width - 1 for line in below_titles if line.strip())


def header_position(rows: Sequence[Sequence[str]], reading: Reading) -> int:
    """The header's index: the row with the most known column names, or else the first non-title."""
    known = [len(recognized(cells, reading)) for cells in rows]
    widths = [max((at for at, c in enumerate(row, 1) if c.strip()), default=0) for row in rows]

    def could_be(row: int) -> bool:
        """Whether a row could be the header. Under a row as wide, a few known names are data."""
        above = [known[other] for other in range(row) if widths[other] >= widths[row]]
        filled = sum(bool(cell.strip()) for cell in rows[row])
        if known[row] == 1 and len(rows[row]) > 1:
            return max(widths[:row], default=0) <= 1
        return not above or known[row] == filled or (2 * known[row] > filled and not any(above))

    named = [row for row in range(len(rows)) if known[row] and could_be(row)]
    if named:
        return max(named, key=known.__getitem__)
    first = next((row for row, width in enumerate(widths) if width), 0)
    wide = (row for row, cells in enumerate(rows) if sum(map(bool, map(str.strip, cells))) > 1)
    single = sum(len(cells) == 1 for cells in rows) > sum(len(cells) > 1 for cells in rows)
    return first if single else next(wide, first)


def table(
    rows: Iterable[Row], reading: Reading, label: str
) -> tuple[list[str], Iterator[list[str] | None]]:
    """The column names and the rows below them, with None for a row of empty cells.

    An empty line is not a row at all, as in pandas.
    """
    rows, again = tee(row for row in rows if len(row[1]) > 1 or any(map(str.strip, row[1])))
    top = list(islice((row for row in again if any(map(str.strip, row[1]))), _TOP))
    del again  # or it would hold every row that is read from here on
    if not top:
        raise InputError(f"{label} is empty. Give a table with a header row.")
    position = header_position([cells for _, cells in top], reading)
    line, header = top[position]
    if reading.get("no_header"):
        position, line, header = 0, 0, header_names([""] * max(len(cells) for _, cells in top))
    if position:
        log.info("%s: the header is on line %d; the text above it is skipped.", label, line)
    width = max(at for at, name in enumerate(header, 1) if name.strip())
    needed = max(recognized(header, reading), default=width - 1) + 1

    below = dropwhile(lambda row: row[0] <= line, rows)

    def body() -> Iterator[list[str] | None]:
        for line, cells in below:
            if not any(map(str.strip, cells)):
                yield None
                continue
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{label}, line {line}: {len(cells)} cells where the header names {width}. "
                    "Name every column, and put quotation marks around a text that holds a "
                    "separator or a line break."
                )
            # Files joined end to end repeat the header, each perhaps with a byte-order mark.
            bare = [cells[0].lstrip("\ufeff").strip('"'), *cells[1:]]
            if len(header) == 1 or sorted(bare) != sorted(header):
                yield [*cells[: len(header)], *[""] * (len(header) - len(cells))]
            elif bare != list(header):
                raise InputError(
                    f"{label}, line {line}: a second header has the columns in another order. "
                    "Keep the two tables in separate files."
                )

    return header_names(header), body()
