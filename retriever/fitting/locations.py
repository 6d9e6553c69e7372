"""Where a bank's derived part lives, and the fingerprint that names it."""

import os
from pathlib import Path

from ...index import starter
from ...index.bank.source import DERIVED, Bank
from ...index.files import cache_folder, digest
from ...index.models.encoders import Encoder
from .pretrained import source_digest

PACKED_STARTER = "starter/packed"


def derived_folders(bank: Bank | None) -> list[Path]:
    """The folders that may hold a bank's derived part. A new one is written to the last."""
    if bank is None:
        # Each installation has its own folder, or two would keep deleting each other's fit.
        own = Path("starter", digest(str(starter.FOLDER))[:8])
        return [cache_folder() / PACKED_STARTER, cache_folder() / own]
    inside = bank.folder / DERIVED
    if os.access(bank.folder, os.W_OK):
        return [inside]
    return [inside, cached_folder(bank)]


def cached_folder(bank: Bank) -> Path:
    """The folder in the user's cache that holds a read-only bank's derived part."""
    return cache_folder() / "banks" / digest(str(bank.folder.resolve()))


def secret_for(bank: Bank | None, parent: Path) -> bytes:
    """The key that enciphers a bank's texts in `parent`, or b"" if they are stored in plain.

    Outside its own folder, a bank's texts are enciphered with a key made of its rows, so that the
    cache holds no readable text once those rows are gone.
    """
    return bank.secret if bank and parent != bank.folder / DERIVED else b""


def restrict(bank: Bank, parent: Path) -> None:
    """Create `parent`, and deny it to the group and to others if they cannot read the rows."""
    parent.mkdir(parents=True, exist_ok=True)
    readers, mode = bank.rows_path.stat().st_mode, parent.stat().st_mode
    closed = (0 if readers & 0o040 else 0o070) | (0 if readers & 0o004 else 0o007)
    if mode & closed:
        parent.chmod(mode & ~closed)


def fingerprint(bank: Bank | None, encoder: Encoder | None) -> str:
    """A digest of everything that a bank's fit depends on."""
    source = [bank.rows_digest, bank.settings.starter] if bank else []
    return digest(source_digest(), *source, encoder.model.revision if encoder else "")
