"""Read the text of a plain text file or a Word file."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...index.errors import InputError, first_line
from ...index.files import StrPath
from ...index.pair import MAX_CHARACTERS
from . import signatures
from .word import word_text


@contextmanager
def decoding(name: StrPath, encoding: str | None) -> Iterator[None]:
    """Turn a failure to decode into a message with the remedy."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise InputError(
            f"Unknown encoding {encoding!r:.40}. Use a name such as cp1252 or utf-16."
        ) from error
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16."
        ) from error


def read_text(path: StrPath, encoding: str | None = None, most: int = MAX_CHARACTERS) -> str:
    """The text of a file, cut to `most` + 1 characters so that a caller can tell it is too long.

    Line ends stay as they are, so that offsets match the file.
    """
    try:
        with decoding(path, encoding), Path(path).open("rb") as opened:
            # A pipe can be read only once, and a character has at most four bytes.
            file = opened if opened.seekable() else io.BytesIO(opened.read(4 * most + 8))
            found = signatures.format_of(file)
            if found == signatures.WORD:
                return word_text(file, path)[: most + 1]
            if found != signatures.TEXT:
                raise signatures.unread(path, found, "a text", "Save it as .txt or .docx")
            return io.TextIOWrapper(file, encoding or "utf-8-sig", newline="").read(most + 1)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"Cannot read {path}: {reason}. Check the path and the file.") from error
