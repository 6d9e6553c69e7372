"""Find the table in rows of cells: its separator, its header, and where its rows go wrong."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ..errors import InputError
from ..progress import log
from .columns import Reading, header_names, recognized

Row = tuple[int, Sequence[str]]  # a line number and the cells on it

_TOP = 200  # lines searched for the header
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text

csv.field_size_limit(2**31 - 1)


def delimited_rows(lines: Iterator[str], reading: Reading, label: str) -> Iterator[Row]:
    top = list(islice(lines, _TOP))
    reader = csv.reader(chain(top, lines), strict=True, **_dialect(top, reading))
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


def _dialect(top: list[str], reading: Reading) -> dict[str, Any]:
    """The separator under which the header shows most of our columns, or else most columns."""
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
    if mark == "\t" and all(line.count("\t") == len(header) - 1 for line in top if line.strip()):
        # Every line is a whole row. If quoting would break or join them, the marks are text.
        try:
            quoted = len(list(csv.reader(top, strict=True, **dialect))) == len(top)
        except csv.Error:
            quoted = False
        if not quoted:
            dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def header_position(rows: Sequence[Sequence[str]], reading: Reading) -> int:
    """The row that names most of our columns or, failing that, the first that is no title."""
    known = [len(recognized(cells, reading)) for cells in rows]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    best = max(range(len(rows)), key=known.__getitem__)
    first = next((position for position, count in enumerate(filled) if count), 0)
    wide = next((position for position, count in enumerate(filled) if count > 1), first)
    # One known word far down, beside other cells, is a value rather than a header.
    if known[best] > 1 or (known[best] and (best <= wide or len(rows[best]) == 1)):
        return best
    single = sum(len(cells) == 1 for cells in rows) > sum(len(cells) > 1 for cells in rows)
    return first if single else wide


def table(
    rows: Iterable[Row], reading: Reading, label: str
) -> tuple[list[str], Iterator[list[str]]]:
    """The column names and the rows below them, without the empty ones."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    top = list(islice(filled, _TOP))
    if not top:
        raise InputError(f"{label} is empty. Give a table with a header row.")
    position = header_position([cells for _, cells in top], reading)
    line, header = top[position]
    if position:
        log.info("%s: the header is on line %d; the text above it is skipped.", label, line)
    needed = max(recognized(header, reading), default=len(header) - 1) + 1

    def body() -> Iterator[list[str]]:
        for line, cells in chain(top[position + 1 :], filled):
            if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{label}, line {line}: {len(cells)} cells where the header has {len(header)}. "
                    "Put quotation marks around a text that holds a separator or a line break."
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
