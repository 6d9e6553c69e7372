"""`recover` for tables: streamed in pieces, on all cores, and resumable."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack, overload

import polars as pl

from ...index.counting import counted
from ...index.devices import Device
from ...index.errors import refuse_ignored, require_range
from ...index.files import StrPath, digest
from ...index.progress import Advance, log, task
from ...rerank.foreign import DEFAULT_FALSE_ALARMS
from ...rerank.llm.locate import DEFAULT_MODEL, Consent
from ...rerank.llm.polish import Polisher
from ..options import SMALLEST_BATCH, Mode, Options
from ..recoverer import Banks, Recoverer
from ..tables import Reading, Source, check_output, check_sheet, extension, write_frames
from ..tables.frames import of_same_kind
from ..tables.names import column_list
from ..workers.pool import count_workers, in_workers
from . import rows
from .bank_columns import by_prompt
from .pieces import Pieces, Spool, checkpoint, frames, spool
from .schedule import Schedule


@dataclass(frozen=True)
class Counts:
    rows: int
    unanswered: dict[str, int]  # rows that got the mean prompt, by reason

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.unanswered.items())
        answered = self.rows - sum(self.unanswered.values())
        rest = f"; the mean prompt for {reasons}" if reasons else ""
        return f"{counted(self.rows, 'row')}: {answered:,} recovered{rest}."


@overload
def recover(pairs: Source, out: None = None, **options: Any) -> Any: ...
@overload
def recover(pairs: Source, out: StrPath, **options: Any) -> Counts: ...
def recover(  # pyright: ignore[reportInconsistentOverload]
    pairs: Source,
    out: StrPath | None = None,
    *,
    bank: Banks | Recoverer = None,
    mode: Mode = "readable",
    device: Device = "auto",
    top: int = 1,
    group_by: str | None = None,
    effort: int | None = None,
    time_limit: float | None = None,
    hint: str | None = None,
    keep_columns: Sequence[str] = (),
    bank_columns: Sequence[str] = (),
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    expected_score: bool = False,
    polish: bool = False,
    model: str = DEFAULT_MODEL,
    polish_below: float = 1,
    yes: Consent = False,
    json: bool = False,
    **reading: Unpack[Reading],
) -> Any:
    """Recover the prompt of each row of a table.

    Args:
        pairs: A table of originals and rewrites.
        out: Where to write the answers. A stopped run resumes where it left off.
        bank: A bank's folder, several for an ensemble, or a `Recoverer`. None is the starter bank.
        mode: "readable" for a prompt that a person could type, or "leaderboard" for the best score.
        device: "cpu", "cuda" or "auto".
        top: How many answers each row gets. They differ in intent.
        group_by: A column. Rows with the same value in it get one answer together.
        effort: The scorer calls that a pair may use in leaderboard mode.
        time_limit: Seconds for the whole table. The effort is lowered to keep to them.
        hint: A column of guesses at the prompts.
        keep_columns: The table's columns to repeat beside each answer.
        bank_columns: The bank's columns to give with each answer.
        false_alarms: The share of a closed bank's own pairs that may be wrongly called foreign.
        expected_score: Whether to add a column with each answer's expected score.
        polish: Whether a local language model words the answers.
        model: That model, as a GGUF: a file, OWNER/REPO/FILE on Hugging Face, or "phi-2".
        polish_below: Only answers with a confidence below this are polished.
        yes: Whether a large model may be downloaded, or a function that asks.
        json: Whether standard output gets JSON, and not CSV.
        reading: The columns to read, and how to read a file.

    Returns:
        One answer for each row, in the kind of table that was given (a polars frame for a file).
        With `out`, only the counts of rows answered and unanswered.
    """
    started = time.monotonic()
    options = Options(mode, top, effort, None, false_alarms, expected_score)
    require_range("--time-limit", time_limit or 0, 0, 10**8)
    slow = polish or mode == "leaderboard"
    refuse_ignored("with --mode leaderboard or --polish", slow, time_limit=time_limit is not None)
    check_polish(polish, model, polish_below)
    refuse_ignored("in readable mode", mode == "readable", bank_columns=bank_columns)
    as_json = out == "-" or extension(str(out)) == "json"
    refuse_ignored("on standard output: a file's extension sets its format", as_json, json=json)
    check_output(out, pairs)
    with ExitStack() as stack:
        # Read the whole input first, so that a bad line stops the run before any work is done.
        source = stack.enter_context(spool())
        size = SMALLEST_BATCH if polish else options.batch_size
        sizes = []
        for piece in rows.questions(pairs, reading, size, group_by, hint, keep_columns):
            source.write(len(sizes), piece)
            sizes.append(len(piece))
        if extension(str(out)) == "xlsx":
            check_sheet(map(rows.carried, frames(source, len(sizes))))
        if polish:
            options = replace(
                options, polisher=Polisher(model, below=polish_below, device=device, yes=yes)
            )
        recoverer = Recoverer.for_job(bank, device, sum(sizes) * options.pair_seconds)
        check_false_alarms(false_alarms, recoverer)
        labels = by_prompt([opened.bank for opened in recoverer.banks], bank_columns)
        job = digest(recoverer.identity, repr((options, time_limit)), source.digest)
        piped = out is None or out == "-"
        done = stack.enter_context(spool() if piped else checkpoint(Path(str(out)), job))
        deadline = None if time_limit is None else started + time_limit
        _answer(recoverer, source, done, sizes, Schedule(options, deadline))

        problems: Counter[str] = Counter()
        answers = rows.finished(frames(done, len(sizes)), bool(group_by), problems)
        answers = (rows.labelled(frame, labels) for frame in answers)
        if out is None:
            return of_same_kind(pl.concat(answers), pairs, column_list(keep_columns))
        write_frames(answers, out, reading | {"id_column": None}, "json" if json else "csv")
        return Counts(sum(sizes), dict(problems))


def check_polish(polish: bool, model: str, below: float) -> None:
    refuse_ignored("with --polish", polish, model=model != DEFAULT_MODEL, polish_below=below != 1)


def check_false_alarms(rate: float, recoverer: Recoverer) -> None:
    closed = not recoverer.pipeline.wording.open
    when = "with a bank that answers only from its own prompts"
    refuse_ignored(when, closed, false_alarms=rate != DEFAULT_FALSE_ALARMS)


def _answer(
    recoverer: Recoverer, source: Spool, done: Pieces, sizes: list[int], schedule: Schedule
) -> None:
    todo = [piece for piece in range(len(sizes)) if not done.has(piece)]
    schedule.rows_left = left = sum(sizes[piece] for piece in todo)
    if len(todo) < len(sizes):
        log.info("Resuming: %s rows were answered before.", f"{sum(sizes) - left:,}")
    count = min(count_workers(recoverer, schedule.options, left), len(todo))

    def jobs() -> Iterator[tuple[pl.DataFrame, Schedule]]:
        """Yield each piece with a schedule for one worker's share of the remaining rows."""
        for piece in todo:
            share = max(schedule.rows_left // count, sizes[piece])
            yield source.read(piece), replace(schedule, rows_left=share)
            schedule.rows_left -= sizes[piece]

    with task("Recovering prompts", left) as advance:
        if count < 2:
            for piece in todo:
                done.write(piece, _answer_piece(recoverer, source.read(piece), schedule, advance))
            return
        answered = in_workers(_answer_piece, recoverer, jobs(), count)
        for piece, frame in zip(todo, answered, strict=True):
            done.write(piece, frame)
            advance(sizes[piece])


def _answer_piece(
    recoverer: Recoverer, piece: pl.DataFrame, schedule: Schedule, advance: Advance = lambda _: None
) -> pl.DataFrame:
    groups, results = rows.groups(piece), []
    for group, result in zip(groups, schedule.answers(recoverer.pipeline, groups), strict=True):
        results += rows.for_each_row(result, len(group))
        advance(len(group))
    return rows.answered(piece, results, schedule.options)
