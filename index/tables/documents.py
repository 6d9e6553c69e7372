"""Plain text files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, first_line
from ..files import StrPath
from ..text.pair import MAX_CHARACTERS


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
        with (
            decoding(path, encoding),
            Path(path).open(encoding=encoding or "utf-8-sig", newline="") as file,
        ):
            return file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
