"""`bank build`, `add` and `remove`: store a user's rows, and fit the bank to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Unpack, get_args

import polars as pl

from ...index.bank import derived
from ...index.bank.source import Bank, Settings, StarterUse, locked, require_free
from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ...index.devices import Device
from ...index.errors import InputError, require_choice
from ...index.files import StrPath, remove_folder
from ...index.models.download import model_name
from ...index.pair import normalize
from ...index.progress import log
from ..fitting.locations import cached_folder
from ..fitting.models import Models
from ..fitting.open import OpenBank
from ..fitting.refresh import fit_and_store, open_or_fit
from ..fitting.training_set import corrected, learned_prompts
from ..tables import Reading, Source, holds_pairs, label, named, parts, read_table, stacked
from ..tables.columns import find
from ..tables.fields import Field
from ..tables.stacking import appended
from .ids import row_ids, rows_with_id
from .info import Info, describe

_LISTED = 20  # the most removed rows that the log lists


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
    """Make a bank from tables of pairs and tables of prompts.

    Args:
        files: Tables of pairs with their prompts, or of prompts alone.
        out: The folder to make.
        encoder: A sentence-transformers model to read pairs with, beside the pair encoder.
        starter: How to use the starter bank: "learn" from it, "answer" from it too, "none", or
            "auto", which answers from it if new pairs are likely to have new prompts.
        force: Whether to replace a bank that is already in that folder.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    require_choice("--starter", starter, get_args(StarterUse))
    folder = Path(out)
    require_free(folder, force)
    rows, id_columns = read_rows(files, reading)
    models, existed = Models(device), folder.exists()
    with locked(folder):
        require_free(folder, force)
        try:
            bank = Bank(
                folder, Settings(encoder and model_name(encoder), starter), id_columns=id_columns
            )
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
    """Add the rows that the bank does not hold yet, and fit it again. Only new rows are embedded.

    Args:
        bank: The bank's folder.
        files: Tables of pairs with their prompts, or of prompts alone.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    Bank.open(bank)
    new, new_ids = read_rows(files, reading)
    models = Models(device)
    with locked(Path(bank)):
        current = Bank.open(bank)
        old = current.rows()
        if (known := current.id_columns) is not None or reading.get("id_column"):
            # An id column guessed in the new rows counts only if they lack the bank's id column.
            has_known = not reading.get("id_column") and not set(known or []).isdisjoint(
                new.columns
            )
            names = [*(known or []), *([] if has_known else new_ids)]
            current = replace(current, id_columns=list(dict.fromkeys(names)))
        both = appended(old, new)
        # A corrected row counts as not held, so that adding it again undoes the correction.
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
    id_column: str | None = None,
    device: Device = "auto",
) -> Info:
    """Delete the rows that have one of these prompts or ids, and fit the bank again.

    Args:
        bank: The bank's folder.
        prompt: One or more prompts whose rows to delete.
        id: One or more ids of rows to delete.
        id_column: The column of ids, if it is not the bank's own. The bank remembers it.
        device: "cpu", "cuda" or "auto".
    """
    prompts, ids = (v if isinstance(v, list | tuple) else [v] for v in (prompt, id))
    if not (prompts or ids):
        raise InputError("Give --prompt or --id.")
    Bank.open(bank)
    models = Models(device)
    with locked(Path(bank)):
        current = Bank.open(bank)
        rows = current.rows()
        if id_column:
            current = replace(current, id_columns=[Field.find(rows, id_column, str(bank)).name])
        learned, numbers = learned_prompts(rows), row_ids(rows, current.id_columns)
        matches = [
            (p, (learned == normalize(str(p))) | rows[PROMPT].eq_missing(p)) for p in prompts
        ]
        matches += [(one, rows_with_id(rows, current.id_columns, str(one))) for one in ids]
        for name, marks in matches:
            if not marks.any():
                raise InputError(f"No row of {bank} has {name!r:.60}. See `bank export`.")
        gone = reduce(or_, (marks for _, marks in matches))
        if gone.all():
            raise InputError(f"That is every row of {bank}. Delete its folder instead.")
        opened = store(current, rows.filter(~gone), models)
    for name, text in zip(numbers.filter(gone)[:_LISTED], learned.filter(gone), strict=False):
        log.info("Removed the row %s, of the prompt %.60r.", name, text)
    log.info("Rows removed: %s.", f"{gone.sum():,}")
    return describe(opened, models)


def _among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    return rows.hash_rows().is_in(others.hash_rows().implode())


def read_rows(files: Source, reading: Reading) -> tuple[pl.DataFrame, list[str]]:
    """Stack tables of pairs and of prompts into one. Return it, and the names of its id columns.

    The texts are under Kaggle's names, and every other column is kept.
    """
    frames, id_columns = [], []
    for source in parts(files):
        frame, name = read_table(source, reading), label(source)
        has_pairs = holds_pairs(frame, reading, name)
        chosen = reading if has_pairs or reading.get("id_column") in frame.columns else Reading()
        if field := find(frame, ID, Reading(id_column=chosen.get("id_column")), name):
            id_columns.append(field.name)
        if has_pairs:
            frame = named(frame, reading, name, [PROMPT, ORIGINAL, REWRITTEN])
        else:
            # The column options describe the tables of pairs, unless this one has that column too.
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
    texts = pl.DataFrame(schema=dict.fromkeys((ORIGINAL, REWRITTEN), pl.String))
    return stacked([*frames, texts]), list(dict.fromkeys(id_columns))


def store(bank: Bank, rows: pl.DataFrame, models: Models) -> OpenBank:
    """Replace a bank's rows and fit it to them. The caller must hold the lock.

    The fit comes first and the commit last, so that a failure leaves the old bank.
    """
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
    # The cache may still hold a fit from a time when the bank was read-only.
    remove_folder(cached_folder(bank))
    return opened
