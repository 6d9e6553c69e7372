"""Tell a file's format by its first bytes."""

import zipfile
from typing import IO

from ...index.errors import InputError

PARQUET, ARROW, ARROW_STREAM, SHEETS, WORD, GZIP, TEXT = (
    "a Parquet table",
    "an Arrow table",
    "an Arrow stream",
    "a spreadsheet",
    "a Word file",
    "a gzip archive",
    "text",
)
_ZIP, _OFFICE = "a zip archive", "an Office file from before 2007, or one with a password"
_MARKS = {
    b"PAR1": PARQUET,
    b"ARROW1": ARROW,
    b"\xff\xff\xff\xff": ARROW_STREAM,
    b"\x1f\x8b": GZIP,
    b"PK\x03\x04": _ZIP,
    b"\xd0\xcf\x11\xe0": _OFFICE,
    b"%PDF-": "a PDF",
    b"{\\rtf": "an RTF document",
    b"SQLite format 3": "an SQLite database",
    b"Obj\x01": "an Avro file",
    b"ORC\n": "an ORC file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array",
    **dict.fromkeys((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), "a Python pickle"),
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"), "an image"),
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
}
_INSIDE_ZIP = {  # how a part's name starts; Word Online writes word/document2.xml
    "word/document": WORD,
    "xl/workbook.xml": SHEETS,
    "xl/workbook.bin": "a binary Excel workbook",
    "ppt/presentation.xml": "a PowerPoint file",
}


def format_of(file: IO[bytes]) -> str:
    start = file.read(512)
    found = next((name for mark, name in _MARKS.items() if start.startswith(mark)), TEXT)
    if found == TEXT and start[257:263] in (b"ustar\0", b"ustar "):
        found = "a tar archive"
    elif found == _ZIP and b"vnd.oasis.opendocument." in start:
        found = SHEETS if b"opendocument.spreadsheet" in start else "an OpenDocument file"
    elif found == _ZIP:
        names = zipfile.ZipFile(file).namelist()
        kinds = (
            kind for name in names for start, kind in _INSIDE_ZIP.items() if name.startswith(start)
        )
        found = next(kinds, _ZIP)
    elif found == _OFFICE and "Workbook".encode("utf-16-le") in start + file.read():
        found = SHEETS
    file.seek(0)
    return found


def unread(name: object, found: str, wanted: str, remedy: str) -> InputError:
    remedy = "Unpack it first" if found.endswith("archive") else remedy
    return InputError(f"{name} is {found}, which unprompt does not read as {wanted}. {remedy}.")
