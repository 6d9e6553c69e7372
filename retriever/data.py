"""The `data` commands: clean, dedup, sample and convert. Each keeps a table's own column names."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, Unpack, get_args

import numpy as np
import polars as pl

from ..index.columns import ORIGINAL, PROMPT, REWRITTEN
from ..index.devices import Device
from ..index.encoder.pair_encoder import PairEncoder
from ..index.encoder.status import screen
from ..index.errors import InputError, require_choice, require_range
from ..index.files import StrPath
from ..index.models.encoders import Encoder, encode_distinct
from ..index.models.published import MXBAI
from ..index.vectors.duplicates import representatives
from .tables import (
    Reading,
    Source,
    check_output,
    cleaning,
    column,
    holds_pairs,
    label,
    named,
    read_table,
    write_table,
)
from .tables.chats import find_chat
from .tables.cleaning import Cleaned, Openings

Layout = Literal["same", "kaggle", "instruction"]

DEDUP_MODEL, DEDUP_THRESHOLD = MXBAI, 0.93
_INSTRUCTION = {PROMPT: "instruction", ORIGINAL: "input", REWRITTEN: "output"}


def clean(
    table: Source,
    out: StrPath | None = None,
    *,
    openings: Openings = "strip",
    min_words: int = 0,
    removed: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Cleaned:
    """Remove nulls, duplicates, unchanged texts, replies that failed, and junk prompts.

    Args:
        table: A table of pairs or of prompts.
        out: Where to write the kept rows. Its extension sets the format.
        openings: What to do with a reply's wrapping, such as a "Sure, …" line: "strip" it,
            "keep" it, or "drop" the row.
        min_words: Rows whose prompt has fewer words are removed.
        removed: Where to write the removed, stripped and unfinished rows, with the reason.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    check_output(out, table)
    check_output(removed, table, out)
    frame, where = read_table(table, reading), label(table)
    has_pairs = holds_pairs(frame, reading, where)
    need, want = ([ORIGINAL, REWRITTEN], [PROMPT]) if has_pairs else ([PROMPT], [])
    rows = named(frame, reading, where, need, want)
    replies = partial(screen, embed=PairEncoder(device).embed)
    cleaned = cleaning.clean(rows, replies, openings, min_words, is_log=bool(find_chat(frame)))
    for result in (cleaned.kept, cleaned.removed, cleaned.cut, cleaned.unfinished):
        # Cleaning added columns for the nested fields that it read, and for the reason.
        made = result.columns[frame.width :]
        result.columns = [*frame.columns, *(f"clean_{n}" if n in frame else n for n in made)]
    _write(pl.concat([cleaned.removed, cleaned.cut, cleaned.unfinished]), removed, reading)
    _write(cleaned.kept, out, reading)
    return cleaned


def dedup(
    table: Source,
    out: StrPath | None = None,
    *,
    threshold: float = DEDUP_THRESHOLD,
    model: str = DEDUP_MODEL,
    removed: StrPath | None = None,
    device: Device = "auto",
    **reading: Unpack[Reading],
) -> Cleaned:
    """Keep the first row of each group of near-identical prompts. Rows with no prompt stay.

    Args:
        table: A table with a column of prompts.
        out: Where to write the kept rows. Its extension sets the format.
        threshold: The cosine from which two prompts count as the same.
        model: The sentence-transformers model that embeds the prompts.
        removed: Where to write the removed rows, each with the prompt that it duplicates.
        device: "cpu", "cuda" or "auto".
        reading: The columns to read, and a file's encoding.
    """
    require_range("--threshold", threshold, 0, 1)
    check_output(out, table)
    check_output(removed, table, out)
    frame = read_table(table, reading)
    prompts = named(frame, reading, label(table), [PROMPT])[PROMPT].fill_null("").str.strip_chars()
    distinct = prompts.filter(prompts != "").unique(maintain_order=True)
    keeper = distinct
    if len(distinct) > 1:
        encoder, texts = Encoder(model, device), distinct.str.head(4000).to_list()
        known: dict[str, np.ndarray] = {}
        for chunk in encode_distinct(texts, encoder.encode, "Embedding prompts"):
            known |= chunk
        vectors = np.array([known[text] for text in texts])
        # Prompts that the model reads as unknown tokens look alike to it, whatever they say.
        blind = np.array([encoder.is_blind_to(text) for text in texts])
        keeper = distinct[representatives(vectors, threshold, blind, device)]
    kept_as = prompts.replace(distinct, keeper)
    first = kept_as.is_first_distinct() | (prompts == "")
    name = "duplicate_of" if "duplicate_of" not in frame.columns else "dedup_duplicate_of"
    gone = frame.with_columns(kept_as.alias(name)).filter(~first)
    counts = {"near-duplicate prompt": len(gone)}
    result = Cleaned(frame.filter(first), gone, counts, gone.clear(), gone.clear())
    _write(result.removed, removed, reading)
    _write(result.kept, out, reading)
    return result


def sample(
    table: Source,
    out: StrPath | None = None,
    *,
    rows: int,
    by: str | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    long_outputs: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Draw a seeded, stratified sample of a table's rows, and keep them in their order.

    Args:
        table: The table to draw from.
        out: Where to write the sample. Its extension sets the format.
        rows: The exact number of rows to take.
        by: A column. Each of its values gets a share of the sample in proportion to its rows.
        where: Maps a column to the value, or one of the values, that a row must have in it.
        long_outputs: Whether to draw only rows whose rewrite has at least the mean number of
            characters. The mean is over the rows that pass `where`.
        seed: Seeds every random choice.
        reading: The columns to read, and a file's encoding.
    """
    require_range("--rows", rows, 0, 10**10)
    require_range("--seed", seed, 0, 2**32)
    check_output(out, table)
    frame, name = read_table(table, reading), label(table)
    passing = pl.repeat(True, len(frame), eager=True)
    for key, wanted in (where or {}).items():
        values = [str(v) for v in wanted] if isinstance(wanted, list | tuple) else [str(wanted)]
        passing &= _keys(frame, key, name).is_in(values)
    if long_outputs:
        sizes = named(frame, reading, name, [REWRITTEN])[REWRITTEN].str.len_chars().fill_null(0)
        passing &= sizes >= (sizes.filter(passing).mean() or 0)
    positions = passing.arg_true().to_numpy()
    if rows > len(positions):
        raise InputError(f"Only {len(positions):,} rows are there to sample. Lower --rows.")
    strata = np.zeros(len(positions), np.int64)
    if by:
        strata = _keys(frame, by, name).filter(passing).rank("dense").to_numpy().astype(np.int64)
    result = frame[positions[_stratified(strata, rows, np.random.default_rng(seed))]]
    _write(result, out, reading)
    return result


def convert(
    table: Source, out: StrPath | None = None, *, to: Layout = "same", **reading: Unpack[Reading]
) -> pl.DataFrame:
    """Write a table in another format, or with other column names.

    Args:
        table: The table to convert.
        out: Where to write it. Its extension sets the format.
        to: The column names: "same", "kaggle", or "instruction" (with input and output).
        reading: The columns to read, and a file's encoding.
    """
    require_choice("--to", to, get_args(Layout))
    check_output(out, table)
    frame = read_table(table, reading)
    if to != "same":
        frame = named(frame, reading, label(table), [ORIGINAL, REWRITTEN], [PROMPT])
    if to == "instruction":
        ours = {role: name for role, name in _INSTRUCTION.items() if role in frame.columns}
        displaced = {name: f"other_{name}" for name in ours.values() if name in frame.columns}
        frame = frame.rename(displaced | ours)
        frame = frame[[*ours.values(), *(c for c in frame.columns if c not in ours.values())]]
    _write(frame, out, reading)
    return frame


def _keys(frame: pl.DataFrame, name: str, where: str) -> pl.Series:
    values = column(frame, name, where)
    if values.dtype.is_nested():
        raise InputError(f"{where}: {name!r} holds lists or objects. Choose a plain column.")
    return values.cast(pl.String).fill_null("")


def _stratified(strata: np.ndarray, total: int, random: np.random.Generator) -> np.ndarray:
    """The sorted positions of `total` random rows. `strata`, of shape (rows,), numbers the strata.

    Each stratum's share is rounded down; the largest remainders get the rows left over.
    """
    sizes = np.bincount(strata, minlength=1)
    quotas, remainders = np.divmod(sizes * total, max(len(strata), 1))
    quotas[np.lexsort((random.random(len(sizes)), -remainders))[: total - quotas.sum()]] += 1
    order = np.lexsort((random.random(len(strata)), strata))
    rank = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[strata[order]]
    return np.sort(order[rank < quotas[strata[order]]])


def _write(frame: pl.DataFrame, out: StrPath | None, reading: Reading) -> None:
    if out is not None:
        write_table(frame, out, reading)
