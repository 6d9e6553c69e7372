"""Keep a bank's derived part current: fit and store a new one if none can be loaded."""

from dataclasses import replace

from ...index.bank import derived
from ...index.bank.source import Bank, locked
from ...index.devices import Device
from ...index.errors import BankError
from ...index.files import StrPath
from ...index.progress import log
from .fit import Fitted, fit
from .locations import derived_folders, fingerprint, restrict, secret_for
from .models import Models
from .open import OpenBank, text_encoder
from .pretrain import pretrained
from .training_set import TrainingSet


def open_or_fit(folder: StrPath | None, models: Models, fit_on: Device | None = None) -> OpenBank:
    """Open a bank, fitting it first if its derived part does not load. None is the starter bank.

    `fit_on` is the device on which to fit a user's bank, if that is not the models' own.
    """
    bank = None if folder is None else Bank.open(folder)
    scorer, device = models.scorer, models.device
    try:
        opened = OpenBank.load(bank, scorer, device)
    except BankError:  # The bank is damaged, unless a writer has just replaced it.
        if bank is None or Bank.open(bank.folder) == bank:
            raise
        return open_or_fit(folder, models, fit_on)
    if opened is None:
        parent = derived_folders(bank)[-1]
        with locked(bank.folder if bank and parent.parent == bank.folder else parent):
            bank = bank and Bank.open(bank.folder)
            opened = OpenBank.load(bank, scorer, device)
            if opened is None:
                log.info("Indexing %s. This happens once.", folder or "the starter bank")
                fitting = Models(fit_on) if bank and fit_on and fit_on != device else models
                opened = replace(fit_and_store(bank, fitting), scorer=scorer)
                derived.sweep(opened.folder)
    opened.fitted.prompts.index.move(device)
    opened.fitted.pairs.index.move(device)
    return opened


def fit_and_store(bank: Bank | None, models: Models) -> OpenBank:
    """Fit a bank and store its derived part, unless it is there. The caller must hold the lock."""
    encoder, parent = text_encoder(bank, models.device), derived_folders(bank)[-1]
    folder, secret = parent / fingerprint(bank, encoder), secret_for(bank, parent)
    # An intact part with this fingerprint is the same fit. Keep it: a server may have it mapped.
    if not (fitted := derived.load(folder, Fitted, secret)):
        training = TrainingSet()
        if bank:
            restrict(bank, parent)
            embed = models.cached_embed(parent)
            training = TrainingSet.from_bank(bank.rows(), bank.settings.starter, embed)
        derived.save(folder, fit(training, pretrained(models), models, encoder, parent), secret)
        fitted = derived.load(folder, Fitted, secret)
    if fitted is None:
        raise BankError(f"{parent} did not keep what was written to it. Check the disk.")
    return OpenBank(bank, folder, fitted, models.scorer, encoder)
