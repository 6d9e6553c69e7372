"""`unprompt recover`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ...index.errors import InputError, refuse_ignored
from ..terminal import consent, notify, print_json, show_recovery
from .options import (
    TABLES,
    Banks,
    Device,
    Json,
    Mode,
    Model,
    Out,
    Yes,
    bank_folders,
    comma_list,
    reads_tables,
)

commands = Typer()


@commands.command()
@reads_tables
def recover(
    pairs: Annotated[list[str] | None, Argument(help=TABLES)] = None,
    out: Out = None,
    original: Annotated[str | None, Option(help="One pair's original.")] = None,
    rewritten: Annotated[str | None, Option(help="Its rewrite.")] = None,
    original_file: Annotated[
        Path | None, Option(help="The original, from a text or Word file.")
    ] = None,
    rewritten_file: Annotated[
        Path | None, Option(help="The rewrite, from a text or Word file.")
    ] = None,
    bank: Banks = None,
    mode: Mode = "readable",
    device: Device = "auto",
    top: Annotated[int, Option(help="List this many answers that differ in intent.")] = 1,
    group_by: Annotated[
        str | None, Option(help="One prompt for rows alike in this column.")
    ] = None,
    effort: Annotated[int | None, Option(help="Scorer calls a pair, in leaderboard mode.")] = None,
    time_limit: Annotated[
        float | None, Option(help="Seconds for a table; lowers the effort.")
    ] = None,
    hint: Annotated[str | None, Option(help="A column of guesses; for one pair, a guess.")] = None,
    keep_columns: Annotated[
        list[str] | None, Option(help="Columns to carry to the output, separated by commas.")
    ] = None,
    bank_columns: Annotated[
        list[str] | None, Option(help="The bank's columns to give with each answer, with commas.")
    ] = None,
    false_alarms: Annotated[
        float, Option(help="The share of a closed bank's own rows that may be called none of its.")
    ] = 0.05,
    expected_score: Annotated[
        bool, Option("--expected-score", help="Add a column with each answer's expected cos³.")
    ] = False,
    polish: Annotated[bool, Option("--polish", help="Let a local model word the answer.")] = False,
    model: Model = "phi-2",
    polish_below: Annotated[float, Option(help="Polish only under this confidence.")] = 1,
    yes: Yes = False,
    json: Json = False,
    **reading: Any,
) -> None:
    """Recover the prompt of one pair, or of each row of a table."""
    one_pair = [original, rewritten, original_file, rewritten_file] != [None] * 4
    if one_pair == bool(pairs):
        raise InputError("Give either a table of pairs, or --original and --rewritten.")
    if pairs:
        from ... import retriever

        counts = retriever.recover(
            pairs,
            out or "-",
            bank=bank_folders(bank),
            mode=mode,
            device=device,
            top=top,
            group_by=group_by,
            effort=effort,
            time_limit=time_limit,
            hint=hint,
            keep_columns=comma_list(keep_columns),
            bank_columns=comma_list(bank_columns),
            false_alarms=false_alarms,
            expected_score=expected_score,
            polish=polish,
            model=model,
            polish_below=polish_below,
            yes=consent(yes),
            json=json,
            **reading,
        )
        notify(counts)
        return
    from ...retriever.batch.table import check_false_alarms, check_polish

    of_tables = {"out": out, "group_by": group_by, "keep_columns": keep_columns} | reading
    of_tables |= {"time_limit": time_limit is not None, "encoding": None}
    of_tables |= {"expected_score": expected_score, "bank_columns": bank_columns}
    refuse_ignored("with a table of pairs", False, **of_tables)
    refuse_ignored(
        "with files", bool(original_file or rewritten_file), encoding=reading["encoding"]
    )
    check_polish(polish, model, polish_below)
    texts = (
        _text("original", original, original_file, reading["encoding"]),
        _text("rewritten", rewritten, rewritten_file, reading["encoding"]),
    )
    from ...retriever import Polisher, Recoverer
    from ...retriever.options import Options

    polisher = polish and Polisher(model, below=polish_below, device=device, yes=consent(yes))
    seconds = Options(mode, top, effort).pair_seconds
    recoverer = Recoverer.for_job(bank_folders(bank), device, seconds)
    check_false_alarms(false_alarms, recoverer)
    result = recoverer.recover(
        *texts, mode, top=top, effort=effort, hint=hint, polish=polisher, false_alarms=false_alarms
    )
    if json:
        print_json(result.to_dict())
    else:
        show_recovery(result)


def _text(side: str, text: str | None, file: Path | None, encoding: str | None) -> str:
    from ...retriever.tables.documents import read_text

    if (text is None) == (file is None):
        raise InputError(f"Give one of --{side} and --{side}-file.")
    if file and file.is_dir():
        raise InputError(f"{file} is a folder. For two of them, run `recover BEFORE AFTER`.")
    return read_text(file, encoding) if file else text or ""
