"""`bank info`: what a bank holds, and what runs where."""

from dataclasses import dataclass

import polars as pl

from ...index.bank.source import FORMAT, Bank
from ...index.files import StrPath
from ...index.models.devices import Device
from ...index.models.download import SCORER
from ...index.models.scorer import Scorer
from .export import starter_rows
from .open import OpenBank
from .refresh import open_or_fit


@dataclass(frozen=True)
class Info:
    folder: str
    format: int
    rows: int
    pairs: int  # learned from
    prompts: int
    answers: int  # prompts that an answer is chosen from
    left_out: dict[str, int]  # rows stored but not learned from, by reason
    starter: str
    tuned: bool
    runs_on: dict[str, str]
    added: int | None = None  # by `add`


def info(bank: StrPath | None = None, *, device: Device = "auto") -> Info:
    """What a bank holds, and what runs where."""
    if bank is not None:
        Bank.open(bank).rows()  # the full check for damage
    scorer = Scorer(device)
    return describe(open_or_fit(bank, scorer, device), scorer)


def describe(opened: OpenBank, scorer: Scorer, added: int | None = None) -> Info:
    bank, fitted, encoder = opened.bank, opened.fitted, opened.text_encoder
    uses = "answered from" if fitted.fusion.open else "learned from"
    if opened.settings.starter == "none":
        uses = "not used"
    runs_on = {f"pair encoder ({SCORER}, static)": "CPU (NumPy)"}
    if encoder:
        runs_on[f"pair encoder ({encoder.model.name})"] = encoder.runtime.where
    runs_on[f"scorer ({SCORER})"] = scorer.runtime.where
    runs_on["prompt index"] = fitted.prompts.index.where
    runs_on["pair index"] = fitted.pairs.index.where
    rows = pl.scan_parquet(bank.rows_path, glob=False) if bank else starter_rows().lazy()
    return Info(
        folder=str(bank.folder) if bank else "the starter bank (model-written)",
        format=FORMAT,
        rows=rows.select(pl.len()).collect().item(),
        pairs=fitted.own_pairs if bank else len(fitted.pairs.prompt_ids),
        prompts=fitted.own_prompts if bank else len(fitted.prompts),
        answers=len(fitted.prompts),
        left_out=fitted.left_out,
        starter=uses,
        tuned=bool(bank.tuned) if bank else True,
        runs_on=runs_on,
        added=added,
    )
