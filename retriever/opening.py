"""Open a bank for answering: load its derived part, or build it first."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..index import derived, starter
from ..index.bank import DERIVED, Bank, Settings, locked
from ..index.devices import Device
from ..index.encoders import Encoder, Scorer
from ..index.errors import BankError
from ..index.files import StrPath, cache_folder, digest
from ..index.lessons import Lessons
from ..index.models import EXPORT_VERSION
from ..index.progress import log
from .fitting import FIT_VERSION, Fitted, fit

STARTER_SETTINGS = Settings(starter="answer")
PACKED_STARTER = "starter/packed"


@dataclass(frozen=True)
class OpenBank:
    bank: Bank | None  # None for the starter bank
    folder: Path  # of the derived part; its name is the fingerprint
    fitted: Fitted
    encoder: Encoder | None

    @property
    def settings(self) -> Settings:
        return self.bank.settings if self.bank else STARTER_SETTINGS

    @property
    def tuned(self) -> dict[str, Any]:
        """The starter bank's texts serve any bank that has not been tuned."""
        shipped = json.loads((starter.FOLDER / "tuned.json").read_text("utf-8"))
        return shipped | (self.bank.tuned if self.bank else {})


def open_bank(folder: StrPath | None, scorer: Scorer, device: Device) -> OpenBank:
    bank = None if folder is None else Bank.open(folder)
    try:
        opened = _load(bank, scorer, device)
    except BankError:  # damaged, unless a writer has just replaced it
        if bank is None or Bank.open(bank.folder) == bank:
            raise
        return open_bank(folder, scorer, device)
    if opened is None:
        home = _homes(bank)[-1]
        with locked(bank.folder if bank and home.parent == bank.folder else home):
            bank = bank and Bank.open(bank.folder)
            opened = _load(bank, scorer, device)
            if opened is None:
                log.info("Building %s. This happens once.", folder or "the starter bank")
                opened = derive(bank, scorer, device)
                derived.sweep(opened.folder)
    opened.fitted.prompts.index.move(device)
    opened.fitted.votes.pair_index.move(device)
    return opened


def derive(bank: Bank | None, scorer: Scorer, device: Device) -> OpenBank:
    """Fit and store the derived part. The caller holds the lock."""
    encoder, home = _encoder(bank, device), _homes(bank)[-1]
    settings = bank.settings if bank else STARTER_SETTINGS
    lessons = Lessons.gather(bank.rows() if bank else None, settings.starter, starter.FOLDER)
    name = _fingerprint(bank, scorer, encoder)
    derived.save(home / name, fit(lessons, scorer, encoder, home))
    fitted = derived.load(home / name, Fitted)
    if fitted is None:
        raise BankError(f"{home} did not keep what was written to it. Check the disk.")
    return OpenBank(bank, home / name, fitted, encoder)


def _load(bank: Bank | None, scorer: Scorer, device: Device) -> OpenBank | None:
    if bank:
        bank.check()
    encoder = _encoder(bank, device)
    name = _fingerprint(bank, scorer, encoder)
    for home in _homes(bank):
        if fitted := derived.load(home / name, Fitted):
            return OpenBank(bank, home / name, fitted, encoder)
    return None


def _encoder(bank: Bank | None, device: Device) -> Encoder | None:
    return Encoder(bank.settings.encoder, device) if bank and bank.settings.encoder else None


def _homes(bank: Bank | None) -> list[Path]:
    """Where the derived part may be. The last is where a new one goes."""
    if bank is None:  # each installation has its own, or two would keep undoing each other's
        own = Path("starter", digest(str(starter.FOLDER))[:8])
        return [cache_folder() / PACKED_STARTER, cache_folder() / own]
    home = bank.folder / DERIVED
    if os.access(bank.folder, os.W_OK):
        return [home]
    return [home, cache_folder() / "banks" / digest(str(bank.folder.resolve()))]


def _fingerprint(bank: Bank | None, scorer: Scorer, encoder: Encoder | None) -> str:
    """Names all that a fit depends on."""
    source = [bank.rows_digest, bank.settings.starter] if bank else []
    if not bank or bank.settings.starter != "none":
        source.append(starter.text_digest(starter.FOLDER))
    models = [model.model.revision for model in (scorer, encoder) if model]
    return digest(str(FIT_VERSION), EXPORT_VERSION, *source, *models)
