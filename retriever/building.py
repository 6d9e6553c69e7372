"""A bank's rows in and out: build, add, info and export."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack, get_args

import polars as pl

from ..index import bank as disk
from ..index import derived
from ..index import starter as starter_text
from ..index.bank import Bank, Settings, StarterUse
from ..index.devices import Device
from ..index.encoders import Scorer
from ..index.errors import BankError, InputError, require_choice
from ..index.files import StrPath
from ..index.models import SCORER, model_name
from ..index.tables import (
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    Source,
    check_output,
    holds_pairs,
    label,
    named,
    read_table,
    source_list,
    stacked,
    write_table,
)
from .opening import OpenBank, derive, open_bank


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


def build(
    files: Source | Sequence[Source],
    out: StrPath,
    *,
    encoder: str | None = None,
    starter: StarterUse = "auto",
    force: bool = False,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Info:
    """Make a bank from tables of pairs and tables of prompts."""
    require_choice("--starter", starter, get_args(StarterUse))
    folder = Path(out)
    disk.claim(folder, force)
    rows = read_rows(files, reading)
    scorer, existed = Scorer(device), folder.exists()
    with disk.locked(folder):
        disk.claim(folder, force)
        try:
            bank = Bank(folder, Settings(encoder and model_name(encoder), starter))
            return _info(store(bank, rows, scorer, device), scorer)
        except InputError:
            if not existed:
                disk.remove(folder)
            raise


def add(
    bank: StrPath,
    files: Source | Sequence[Source],
    *,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Info:
    """Add the rows that the bank does not hold yet. Only their prompts are embedded."""
    Bank.open(bank)
    new = read_rows(files, reading)
    scorer = Scorer(device)
    with disk.locked(Path(bank)):
        current = Bank.open(bank)
        old = current.rows()
        both = stacked([old, new])
        first = both.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        rows = pl.concat([both[: len(old)], both[len(old) :].filter(first[len(old) :])])
        opened = store(current, rows, scorer, device) if len(rows) > len(old) else None
    return _info(opened or open_bank(bank, scorer, device), scorer, len(rows) - len(old))


def info(bank: StrPath | None = None, *, device: Device = "auto") -> Info:
    """What a bank holds, and what runs where."""
    if bank is not None:
        Bank.open(bank).rows()  # the full check for damage
    scorer = Scorer(device)
    return _info(open_bank(bank, scorer, device), scorer)


def export(
    bank: StrPath | None = None, out: StrPath | None = None, *, raw: bool = False
) -> pl.DataFrame:
    """A bank's rows, whole."""
    rows = _starter_rows()
    if bank is not None:
        opened = Bank.open(bank)
        check_output(out, opened.rows_path, opened.folder / disk.MANIFEST)
        try:
            rows = opened.rows()
        except (BankError, OSError):  # damaged, unless a writer has just replaced it
            rows = Bank.open(bank).rows()
    if out is not None:
        check_output(out)
        write_table(rows, out, raw)
    return rows


def read_rows(files: Source | Sequence[Source], reading: Reading) -> pl.DataFrame:
    """Tables of pairs and of prompts as one, under Kaggle's names, with every other column kept."""
    frames = []
    for source in source_list(files):
        frame, name = read_table(source, reading), label(source)
        if holds_pairs(frame, reading, name):
            frame = named(frame, reading, name, [PROMPT, ORIGINAL, REWRITTEN])
        else:  # the column options are for the tables of pairs, unless this has that column too
            prompt = reading.get("prompt_column")
            frame = named(
                frame,
                {"prompt_column": prompt if prompt in frame.columns else None},
                name,
                [PROMPT],
            )
        if frame.is_empty():
            raise InputError(f"{name} has no rows. Give a table of pairs or of prompts.")
        frames.append(frame)
    if not frames:
        raise InputError("No table was given. Give a table of pairs or of prompts.")
    return stacked([*frames, pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN), pl.String))])


def store(bank: Bank, rows: pl.DataFrame, scorer: Scorer, device: Device) -> OpenBank:
    """Fit first and commit last, so that a failure leaves the old bank. Needs the lock."""
    before = set(bank.folder.iterdir())
    bank = bank.with_rows(rows)
    try:
        opened = derive(bank, scorer, device)
    except BaseException:
        if bank.rows_path not in before:
            with suppress(OSError):
                bank.rows_path.unlink()
        raise
    bank.commit()
    derived.sweep(opened.folder)
    return opened


def _starter_rows() -> pl.DataFrame:
    text = starter_text.FOLDER
    return stacked([starter_text.pairs(text), starter_text.prompts(text).drop("cues")])


def _info(opened: OpenBank, scorer: Scorer, added: int | None = None) -> Info:
    bank, fitted, encoder = opened.bank, opened.fitted, opened.encoder
    uses = "answered from" if fitted.open else "learned from"
    if opened.settings.starter == "none":
        uses = "not used"
    runs_on = {f"pair encoder ({SCORER}, static)": "CPU (NumPy)"}
    if encoder:
        runs_on[f"pair encoder ({encoder.model.name})"] = encoder.runtime.where
    runs_on[f"scorer ({SCORER})"] = scorer.runtime.where
    runs_on["prompt index"] = fitted.prompts.index.where
    runs_on["pair index"] = fitted.votes.pair_index.where
    rows = pl.scan_parquet(bank.rows_path, glob=False) if bank else _starter_rows().lazy()
    return Info(
        str(bank.folder) if bank else "the starter bank (model-written)",
        disk.FORMAT,
        rows.select(pl.len()).collect().item(),
        fitted.own_pairs if bank else len(fitted.originals),
        fitted.own_prompts if bank else len(fitted.prompts),
        len(fitted.prompts),
        fitted.left_out,
        uses,
        bool(bank.tuned) if bank else True,
        runs_on,
        added,
    )
