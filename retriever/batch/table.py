"""`recover` for tables: streamed in pieces, on all cores, and resumable."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack, cast, overload

import polars as pl

from ...index.errors import require_range
from ...index.files import StrPath, digest, file_digest
from ...index.models.devices import Device
from ...index.progress import Advance, log, task
from ...index.tables import (
    ID,
    ORIGINAL,
    REWRITTEN,
    Reading,
    Source,
    check_output,
    check_sheet,
    column,
    extension,
    identified,
    label,
    named,
    read_batches,
    stacked,
    write_frames,
)
from ...rerank.llm.model import DEFAULT_MODEL, Consent
from ...rerank.llm.polish import Polisher
from ..groups import Group
from ..options import SMALLEST_BATCH, Mode, Options
from ..recoverer import Banks, Recoverer
from ..results import Recovery, answer_columns
from .checkpoint import Checkpoint, checkpoint
from .schedule import Schedule
from .workers import plan_workers

_HINT, _GROUP, _PROBLEM = "#hint", "#group", "#problem"


@dataclass(frozen=True)
class Counts:
    rows: int
    unanswered: dict[str, int]  # rows that got the mean prompt, by reason

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.unanswered.items())
        answered = self.rows - sum(self.unanswered.values())
        rest = f"; the mean prompt for {reasons}" if reasons else ""
        return f"{self.rows:,} rows: {answered:,} recovered{rest}."


@overload
def recover(pairs: Source, out: None = None, **options: Any) -> pl.DataFrame: ...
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
    polish: bool = False,
    model: str = DEFAULT_MODEL,
    polish_below: float = 1,
    yes: Consent = False,
    json: bool = False,
    **reading: Unpack[Reading],
) -> pl.DataFrame | Counts:
    """One answer a row, in order: a frame or, if `out` takes the rows, their counts."""
    started = time.monotonic()
    options = Options(mode, top, effort)
    require_range("--time-limit", time_limit or 0, 0, 10**8)
    check_output(out, pairs)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="unprompt-")))
        # Reading all of it first means that a bad line stops the run before the work does.
        source = Checkpoint(scratch)
        size = SMALLEST_BATCH if polish else options.batch_size
        sizes = _spool(pairs, source, size, reading, group_by, hint, keep_columns)
        if extension(str(out)) == "xlsx":
            check_sheet(
                frame.select(pl.col(f"^({ID}|#keep .*)$")) for frame in source.frames(len(sizes))
            )
        if polish:
            options = replace(
                options, polisher=Polisher(model, below=polish_below, device=device, yes=yes)
            )
        recoverer = bank if isinstance(bank, Recoverer) else Recoverer.load(bank, device)
        if out is None or out == "-":
            done = Checkpoint(scratch / "done")
            done.folder.mkdir()
        else:
            inputs = [file_digest(source.path(piece)) for piece in range(len(sizes))]
            job = digest(recoverer.identity, repr((options, time_limit)), *inputs)
            done = stack.enter_context(checkpoint(Path(out), job))

        schedule = Schedule(
            options, None if time_limit is None else started + time_limit, sum(sizes)
        )
        if group_by:
            _answer_groups(recoverer, source, done, sizes, schedule)
        else:
            _answer_rows(recoverer, source, done, sizes, schedule)

        problems: Counter[str] = Counter()

        def frames() -> Iterator[pl.DataFrame]:
            for frame in done.frames(len(sizes)):
                problems.update(frame[_PROBLEM].drop_nulls())
                yield frame.drop(_PROBLEM)

        if out is None:
            return pl.concat(frames())
        write_frames(frames(), out, reading.get("raw", False), "json" if json else "csv")
        return Counts(sum(sizes), dict(problems))


def _spool(
    pairs: Source,
    source: Checkpoint,
    size: int,
    reading: Reading,
    group_by: str | None,
    hint: str | None,
    keep_columns: Sequence[str],
) -> list[int]:
    """Copy the columns that the run needs, and no others, into pieces. Returns their sizes."""
    sizes: list[int] = []
    where = label(pairs)
    keep = [keep_columns] if isinstance(keep_columns, str) else keep_columns
    first, own_id = None, reading.get("id_column") or ID
    for batch in read_batches(pairs, reading):
        first = batch.clear() if first is None else first
        batch = stacked([first, batch])  # JSON may drop a key further on
        frame = identified(named(batch, reading, where, [ORIGINAL, REWRITTEN], [ID]), sum(sizes))
        extras = {_HINT: hint, _GROUP: group_by} | {
            f"#keep {name}": name for name in keep if name != own_id
        }
        frame = frame.select(ID, ORIGINAL, REWRITTEN).with_columns(
            batch[column(batch, name, where)].alias(key) for key, name in extras.items() if name
        )
        for piece in frame.iter_slices(size) if len(frame) else [frame]:
            source.write(len(sizes), piece)
            sizes.append(len(piece))
    return sizes


def _answer_rows(
    recoverer: Recoverer, source: Checkpoint, done: Checkpoint, sizes: list[int], schedule: Schedule
) -> None:
    todo = [piece for piece in range(len(sizes)) if not done.path(piece).exists()]
    schedule.rows_left = sum(sizes[piece] for piece in todo)
    if len(todo) < len(sizes):
        log.info("Resuming: %s rows were answered before.", f"{sum(sizes) - schedule.rows_left:,}")
    hints = _HINT in source.read(0).columns
    shared, count = plan_workers(recoverer, schedule.options, schedule.rows_left, hints)
    with task("Recovering prompts", schedule.rows_left) as advance:
        if schedule.deadline or min(count, len(todo)) < 2:
            for piece in todo:
                done.write(piece, _answer_piece(recoverer, source.read(piece), schedule, advance))
            return
        from joblib import Parallel, delayed

        jobs = (delayed(_answer_piece)(shared, source.read(piece), schedule) for piece in todo)
        frames = Parallel(min(count, len(todo)), return_as="generator")(jobs)
        for piece, frame in zip(todo, frames, strict=True):
            done.write(piece, cast(pl.DataFrame, frame))
            advance(sizes[piece])


def _answer_piece(
    recoverer: Recoverer, piece: pl.DataFrame, schedule: Schedule, advance: Advance = lambda _: None
) -> pl.DataFrame:
    pairs = piece.select(ORIGINAL, REWRITTEN).iter_rows()
    groups = map(Group, ([pair] for pair in pairs), _hints(piece))
    results = []
    for result in schedule.answers(recoverer.pipeline, groups):
        results.append(result)
        advance(1)
    return _rows(piece, results, schedule.options)


def _answer_groups(
    recoverer: Recoverer, source: Checkpoint, done: Checkpoint, sizes: list[int], schedule: Schedule
) -> None:
    """A group's rows may lie anywhere, so this alone holds the whole table."""
    table = pl.concat(source.frames(len(sizes)))
    groups: dict[object, list[int]] = {}
    for row, key in enumerate(table[_GROUP]):
        groups.setdefault(row if key is None or key == "" else repr(key), []).append(row)
    texts, hints, results = table.select(ORIGINAL, REWRITTEN), _hints(table), {}
    schedule.rows_left = len(groups)
    schedule.row_seconds *= len(table) / max(len(groups), 1)
    asked = (
        Group(texts[rows].rows(), min(filter(None, (hints[row] for row in rows)), default=None))
        for rows in groups.values()
    )
    with task("Recovering prompts", len(table)) as advance:
        for rows, result in zip(
            groups.values(), schedule.answers(recoverer.pipeline, asked), strict=True
        ):
            results |= dict.fromkeys(rows, result)
            advance(len(rows))
    answers = _rows(table, [results[row] for row in range(len(table))], schedule.options)
    for piece, size in enumerate(sizes):
        done.write(piece, answers.head(size))
        answers = answers.slice(size)


def _hints(piece: pl.DataFrame) -> list[str | None]:
    return piece[_HINT].cast(pl.String).to_list() if _HINT in piece.columns else [None] * len(piece)


def _rows(piece: pl.DataFrame, results: list[Recovery], options: Options) -> pl.DataFrame:
    frame = piece.select(ID).hstack(answer_columns(results, options.mode, options.top))
    for key in piece.columns:
        if (name := key.removeprefix("#keep ")) != key:
            frame = frame.hstack(
                [piece[key].alias(f"input_{name}" if name in frame.columns else name)]
            )
    return frame.hstack(
        [pl.Series(_PROBLEM, [result.problem or None for result in results], pl.String)]
    )
