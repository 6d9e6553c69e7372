"""`bank info`: what a bank holds, and what runs where."""

from dataclasses import dataclass

import polars as pl

from ...index import starter
from ...index.bank.source import FORMAT, Bank, Settings
from ...index.devices import Device
from ...index.errors import MissingExtra
from ...index.files import StrPath
from ...index.models.published import SCORER
from ..fitting.models import Models
from ..fitting.open import OpenBank
from ..fitting.refresh import open_or_fit
from ..fitting.training_set import TrainingSet
from .export import starter_rows


@dataclass(frozen=True)
class Info:
    folder: str
    format: int
    rows: int
    pairs: int  # the pairs that the bank learned from
    prompts: int
    answers: int  # prompts that an answer is chosen from
    left_out: dict[str, int]  # rows stored but not learned from, by reason
    starter: str
    tuned: bool
    runs_on: dict[str, str]
    added: int | None = None  # the number of new rows, if this is the result of `add`


def info(bank: StrPath | None = None, *, device: Device = "auto") -> Info:
    """Tell what a bank holds, and which device each of its models and indexes runs on.

    Args:
        bank: The bank's folder. None is the starter bank.
        device: "cpu", "cuda" or "auto".
    """
    # Reading the rows makes the full check for damage, which opening the bank does not.
    rows = None if bank is None else Bank.open(bank).rows()
    models = Models(device)
    try:
        return describe(open_or_fit(bank, models), models)
    except MissingExtra as error:
        if bank is None or rows is None:
            raise
        return _unfitted(Bank.open(bank), rows, models, str(error))


def _unfitted(bank: Bank, rows: pl.DataFrame, models: Models, reason: str) -> Info:
    """Describe a bank from its rows alone, for when its `--encoder` needs a missing extra."""
    training = TrainingSet.from_bank(rows, bank.settings.starter, models.encoder.embed)
    others = TrainingSet.from_starter(starter.FOLDER).prompts if training.open else []
    return Info(
        folder=str(bank.folder),
        format=FORMAT,
        rows=len(rows),
        pairs=len(training.rows),
        prompts=len(training.prompts),
        answers=len({*training.prompts, *others}),
        left_out=training.left_out,
        starter=_use(bank.settings, training.open),
        tuned=bool(bank.tuned),
        runs_on={f"pair encoder ({bank.settings.encoder})": f"nowhere. {reason}"},
    )


def _use(settings: Settings, is_open: bool) -> str:
    if settings.starter == "none":
        return "not used"
    return "answered from" if is_open else "learned from"


def describe(opened: OpenBank, models: Models, added: int | None = None) -> Info:
    bank, fitted, encoder = opened.bank, opened.fitted, opened.text_encoder
    runs_on = {"pair encoder": models.encoder.runtime.where}
    if encoder:
        runs_on[f"pair encoder ({encoder.model.name})"] = encoder.runtime.where
    runs_on[f"scorer ({SCORER})"] = models.scorer.runtime.where
    runs_on["prompt index"] = fitted.prompts.index.where
    runs_on["pair index"] = fitted.pairs.index.where
    rows = pl.scan_parquet(bank.rows_path, glob=False) if bank else starter_rows().lazy()
    return Info(
        folder=str(bank.folder) if bank else "the starter bank (model-written)",
        format=FORMAT,
        rows=rows.select(pl.len()).collect().item(),
        pairs=fitted.own_pairs if bank else len(fitted.pairs.originals),
        prompts=fitted.own_prompts if bank else len(fitted.prompts),
        answers=len(fitted.prompts),
        left_out=fitted.left_out,
        starter=_use(opened.settings, fitted.fusion.open),
        tuned=bool(bank.tuned) if bank else True,
        runs_on=runs_on,
        added=added,
    )
