"""Documents: plain text and Word files."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from ..errors import InputError, first_line
from ..files import StrPath
from ..text.pair import MAX_CHARACTERS
from . import signatures

_MOST_WORD_BYTES = 200 << 20  # of markup; a book has a tenth of it
_WORD_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = frozenset(("pPr", "del", "moveFrom", "Fallback"))
_LIST_STYLE = re.compile("List(?:Bullet|Number)")


@contextmanager
def decoding(name: StrPath, encoding: str | None) -> Iterator[None]:
    """Turn a failure to decode into a message with the remedy."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"{first_line(error)}. Use a name such as cp1252 or utf-16.") from error
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from error


def read_text(path: StrPath, encoding: str | None = None, most: int = MAX_CHARACTERS) -> str:
    """At most one character past `most`. Line ends stay as they are, so offsets fit the file."""
    try:
        with decoding(path, encoding), Path(path).open("rb") as opened:
            # A pipe can be read only once, and a character has at most four bytes.
            file = opened if opened.seekable() else io.BytesIO(opened.read(4 * most + 8))
            found = signatures.format_of(file)
            if found == signatures.WORD:
                return _word_text(file, path)[: most + 1]
            if found != signatures.TEXT:
                raise signatures.unread(path, found, "a text", "Save it as .txt or .docx")
            return io.TextIOWrapper(file, encoding or "utf-8-sig", newline="").read(most + 1)
    except (OSError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"Cannot read {path}: {reason}. Check the path and the file.") from error


def _word_text(file: IO[bytes], path: StrPath) -> str:
    """The body's paragraphs, with tracked changes accepted, and list items marked as such."""
    with zipfile.ZipFile(file) as parts:
        if parts.getinfo("word/document.xml").file_size > _MOST_WORD_BYTES:
            raise InputError(f"{path} unpacks to over {_MOST_WORD_BYTES >> 20} MB. Split it.")
        root = ElementTree.fromstring(parts.read("word/document.xml"))
    pieces, waiting = [], [root]
    while waiting:
        element = waiting.pop()
        tag = element.tag.rpartition("}")[2]
        if tag == "t":
            pieces.append(element.text or "")
        elif tag == "p":
            style = element.find("{*}pPr/{*}pStyle")
            styled = style is not None and _LIST_STYLE.match(next(iter(style.attrib.values()), ""))
            listed = styled or element.find("{*}pPr/{*}numPr") is not None
            pieces.append("\n- " if listed else "\n\n")
        elif tag in _WORD_MARKS:
            pieces.append(_WORD_MARKS[tag])
        if tag not in _NOT_SHOWN:
            waiting += reversed(element)
    return re.sub(r"\n{3,}", "\n\n", "".join(pieces)).strip()
