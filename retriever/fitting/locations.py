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
    """Where the derived part may be. The last is where a new one goes."""
    if bank is None:  # each installation has its own, or two would keep undoing each other's
        own = Path("starter", digest(str(starter.FOLDER))[:8])
        return [cache_folder() / PACKED_STARTER, cache_folder() / own]
    inside = bank.folder / DERIVED
    if os.access(bank.folder, os.W_OK):
        return [inside]
    return [inside, cached_folder(bank)]


def cached_folder(bank: Bank) -> Path:
    """Where a read-only bank is derived."""
    return cache_folder() / "banks" / digest(str(bank.folder.resolve()))


def secret_for(bank: Bank | None, parent: Path) -> bytes:
    """Outside its own folder, a bank's texts are enciphered with a key made of its rows.

    So the cache holds no text that anyone can read once those rows are gone.
    """
    return bank.secret if bank and parent != bank.folder / DERIVED else b""


def restrict(bank: Bank, parent: Path) -> None:
    """Close a folder of derived parts to those who may not read the bank's rows."""
    parent.mkdir(parents=True, exist_ok=True)
    readers, mode = bank.rows_path.stat().st_mode, parent.stat().st_mode
    closed = (0 if readers & 0o040 else 0o070) | (0 if readers & 0o004 else 0o007)
    if mode & closed:
        parent.chmod(mode & ~closed)


def fingerprint(bank: Bank | None, encoder: Encoder | None) -> str:
    """Names all that a fit depends on."""
    source = [bank.rows_digest, bank.settings.starter] if bank else []
    return digest(source_digest(), *source, encoder.model.revision if encoder else "")
