"""`bank build` and `bank add`: store a user's rows, and fit the bank to them."""

from contextlib import suppress
from pathlib import Path
from typing import Unpack, get_args

import polars as pl

from ...index.bank import derived
from ...index.bank.source import Bank, Settings, StarterUse, claim, locked
from ...index.errors import InputError, require_choice
from ...index.files import StrPath, remove_folder
from ...index.models.devices import Device
from ...index.models.download import model_name
from ...index.models.scorer import Scorer
from ...index.tables import (
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    Source,
    holds_pairs,
    label,
    named,
    parts,
    read_table,
    stacked,
)
from ...index.tables.stacking import appended
from .info import Info, describe
from .open import OpenBank
from .refresh import fit_and_store, open_or_fit


def build(
    files: Source,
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
    claim(folder, force)
    rows = read_rows(files, reading)
    scorer, existed = Scorer(device), folder.exists()
    with locked(folder):
        claim(folder, force)
        try:
            bank = Bank(folder, Settings(encoder and model_name(encoder), starter))
            return describe(store(bank, rows, scorer, device), scorer)
        except InputError:
            if not existed:
                remove_folder(folder)
            raise


def add(
    bank: StrPath,
    files: Source,
    *,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Info:
    """Add the rows that the bank does not hold yet. Only their prompts are embedded."""
    Bank.open(bank)
    new = read_rows(files, reading)
    scorer = Scorer(device)
    with locked(Path(bank)):
        current = Bank.open(bank)
        old = current.rows()
        both = appended(old, new)
        first = both.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        rows = pl.concat([both[: len(old)], both[len(old) :].filter(first[len(old) :])])
        opened = store(current, rows, scorer, device) if len(rows) > len(old) else None
    return describe(opened or open_or_fit(bank, scorer, device), scorer, len(rows) - len(old))


def read_rows(files: Source, reading: Reading) -> pl.DataFrame:
    """Tables of pairs and of prompts as one, under Kaggle's names, with every other column kept."""
    frames = []
    for source in parts(files):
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
        frames.append(frame)
    if not any(map(len, frames)):
        raise InputError(f"{label(files)} has no rows. Give a table of pairs or of prompts.")
    return stacked([*frames, pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN), pl.String))])


def store(bank: Bank, rows: pl.DataFrame, scorer: Scorer, device: Device) -> OpenBank:
    """Fit first and commit last, so that a failure leaves the old bank. Needs the lock."""
    before = set(bank.folder.iterdir())
    bank = bank.with_rows(rows)
    try:
        opened = fit_and_store(bank, scorer, device)
    except BaseException:
        if bank.rows_path not in before:
            with suppress(OSError):
                bank.rows_path.unlink()
        raise
    bank.commit()
    derived.sweep(opened.folder)
    return opened
