"""Refuse a workbook whose sheets would not fit in memory, before they are laid out.

The reader makes a cell for every place between a sheet's first and last value. So one stray value
in a far corner of a tiny file would ask for hundreds of gigabytes, and abort the process.
"""

import re
import zipfile
from collections.abc import Iterator
from xml.parsers import expat

from ...index.errors import InputError

# A sheet may span this many cells in all, or this many for each value, whichever is more.
_MOST_PLACES, _PLACES_A_VALUE = 20_000_000, 20
_ADDRESS = re.compile(r"([A-Z]{1,7})(\d{1,10})")


class _Extent:
    """Counts the values in Excel or OpenDocument XML, and finds their last row and column."""

    def __init__(self) -> None:
        self.row = self.column = self.rows = self.columns = self.values = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "table":  # OpenDocument has all its sheets in one part
            self.row = 0
        elif tag in ("row", "table-row"):
            repeats = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = int(attributes.get("r", self.row + repeats)), 0
        elif tag in ("c", "table-cell", "covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if address := _ADDRESS.fullmatch(attributes.get("r", "").upper()):
                letters = enumerate(reversed(address[1]))
                self.column = sum((ord(letter) - 64) * 26**place for place, letter in letters)
                self.row = int(address[2])
        if tag in ("v", "is") or "office:value-type" in attributes:
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            self.values += 1


def check_extent(book: zipfile.ZipFile, name: str) -> None:
    for extent in _extents(book, name):
        if extent.rows * extent.columns > max(_MOST_PLACES, _PLACES_A_VALUE * extent.values):
            raise InputError(
                f"{name} has a sheet that reaches to row {extent.rows:,} and column "
                f"{extent.columns:,}, and is nearly all empty. Delete the stray cells outside the "
                "table, or save it as CSV."
            )


def _extents(book: zipfile.ZipFile, name: str) -> Iterator[_Extent]:
    for part in book.namelist():
        if part.lower().endswith(".xml") and "sharedstrings" not in part.lower():
            extent, parser = _Extent(), expat.ParserCreate()
            parser.StartElementHandler = extent.start
            try:
                with book.open(part) as markup:
                    parser.ParseFile(markup)
            except (expat.ExpatError, ValueError) as error:
                raise InputError(
                    f"Cannot read {name}: {part} is damaged. Save it again."
                ) from error
            yield extent
