"""Where a bank's derived part lives, and the fingerprint that names it."""

import os
from pathlib import Path

from ...index import starter
from ...index.bank.source import DERIVED, Bank
from ...index.files import cache_folder, digest
from ...index.intents import table
from ...index.models.download import EXPORT_VERSION
from ...index.models.encoders import Encoder
from ...index.models.scorer import Scorer
from .fit import FIT_VERSION

PACKED_STARTER = "starter/packed"


def derived_folders(bank: Bank | None) -> list[Path]:
    """Where the derived part may be. The last is where a new one goes."""
    if bank is None:  # each installation has its own, or two would keep undoing each other's
        own = Path("starter", digest(str(starter.FOLDER))[:8])
        return [cache_folder() / PACKED_STARTER, cache_folder() / own]
    inside = bank.folder / DERIVED
    if os.access(bank.folder, os.W_OK):
        return [inside]
    return [inside, cache_folder() / "banks" / digest(str(bank.folder.resolve()))]


def fingerprint(bank: Bank | None, scorer: Scorer, encoder: Encoder | None) -> str:
    """Names all that a fit depends on."""
    source = [bank.rows_digest, bank.settings.starter] if bank else []
    if not bank or bank.settings.starter != "none":
        source.append(starter.text_digest(starter.FOLDER))
    source += [file.read_text("utf-8") for file in table.FILES]
    models = [model.model.revision for model in (scorer, encoder) if model]
    return digest(str(FIT_VERSION), EXPORT_VERSION, *source, *models)
