"""`bank build`, `add` and `remove`: store a user's rows, and fit the bank to them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Unpack, get_args

import polars as pl

from ...index.bank import derived
from ...index.bank.source import Bank, Settings, StarterUse, claim, locked
from ...index.bank.training_set import corrected, learned_prompts
from ...index.errors import InputError, require_choice
from ...index.files import StrPath, remove_folder
from ...index.models.devices import Device
from ...index.models.download import model_name
from ...index.progress import log
from ...index.tables import (
    ID,
    ORIGINAL,
    PROMPT,
    REWRITTEN,
    Reading,
    Source,
    holds_pairs,
    identified,
    label,
    named,
    parts,
    read_table,
    stacked,
)
from ...index.tables.stacking import appended, as_text
from ...index.text.pair import normalize
from .info import Info, describe
from .models import Models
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
    models, existed = Models(device), folder.exists()
    with locked(folder):
        claim(folder, force)
        try:
            bank = Bank(folder, Settings(encoder and model_name(encoder), starter))
            return describe(store(bank, rows, models), models)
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
    models = Models(device)
    with locked(Path(bank)):
        current = Bank.open(bank)
        old = current.rows()
        both = appended(old, new)
        # A row that was corrected counts as not held, so that adding it again undoes that.
        held, added = both[: len(old)].filter(~corrected(old)), both[len(old) :]
        first = pl.concat([held, added]).select(pl.struct(pl.all()).is_first_distinct()).to_series()
        fresh = first[len(held) :] & ~(corrected(added) & _among(added, both[: len(old)]))
        rows = pl.concat([both[: len(old)], added.filter(fresh)])
        if (count := int(corrected(rows).sum()) - int(corrected(old).sum())) > 0:
            log.info("%s of the stored rows got another prompt. Only the later is learned.", count)
        opened = store(current, rows, models) if len(rows) > len(old) else None
    return describe(opened or open_or_fit(bank, models), models, len(rows) - len(old))


def remove(
    bank: StrPath,
    *,
    prompt: str | Sequence[str] = (),
    id: str | Sequence[str] = (),
    device: Device = "auto",
) -> Info:
    """Delete the rows that have one of these prompts or ids, and fit the bank again."""
    prompts, ids = (v if isinstance(v, list | tuple) else [v] for v in (prompt, id))
    if not (prompts or ids):
        raise InputError("Give --prompt or --id.")
    Bank.open(bank)
    models = Models(device)
    with locked(Path(bank)):
        current = Bank.open(bank)
        rows = current.rows()
        learned, numbers = learned_prompts(rows), row_ids(rows)
        matches = [
            (p, (learned == normalize(str(p))) | rows[PROMPT].eq_missing(p)) for p in prompts
        ]
        matches += [(one, numbers.eq_missing(str(one))) for one in ids]
        for name, marks in matches:
            if not marks.any():
                raise InputError(f"No row of {bank} has {name!r:.60}. See `bank export`.")
        gone = reduce(or_, (marks for _, marks in matches))
        if gone.all():
            raise InputError(f"That is every row of {bank}. Delete its folder instead.")
        opened = store(current, rows.filter(~gone), models)
    log.info("Rows removed: %s.", f"{gone.sum():,}")
    return describe(opened, models)


def row_ids(rows: pl.DataFrame) -> pl.Series:
    """As text: the bank's id column, or else the rows' numbers from 0."""
    return as_text(identified(named(rows, {}, "The bank", [], [ID]))[ID])


def _among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    return rows.hash_rows().is_in(others.hash_rows().implode())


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


def store(bank: Bank, rows: pl.DataFrame, models: Models) -> OpenBank:
    """Fit first and commit last, so that a failure leaves the old bank. Needs the lock."""
    before = set(bank.folder.iterdir())
    bank = bank.with_rows(rows)
    try:
        opened = fit_and_store(bank, models)
    except BaseException:
        if bank.rows_path not in before:
            with suppress(OSError):
                bank.rows_path.unlink()
        raise
    bank.commit()
    derived.sweep(opened.folder)
    return opened
