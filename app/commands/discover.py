"""`unprompt discover`"""

from typing import Annotated, Any

from typer import Option, Typer

from ...index.counting import counted
from ...index.errors import InputError, refuse_ignored
from ..terminal import change, notify, print_json, say
from .options import (
    Banks,
    Device,
    Json,
    Out,
    Report,
    Seed,
    Table,
    bank_folders,
    comma_list,
    reads_tables,
)

commands = Typer()


@commands.command()
@reads_tables
def discover(
    pairs: Table,
    out: Out = None,
    bank: Banks = None,
    groups: Annotated[int | None, Option(help="The number of prompts, if you know it.")] = None,
    max_groups: Annotated[int, Option(help="Otherwise, look for at most this many.")] = 50,
    keep_columns: Annotated[
        list[str] | None, Option(help="Columns to carry to the output, with commas; '*' is all.")
    ] = None,
    names: Annotated[
        str | None,
        Option(metavar="FILE", help="The groups' names, to edit: written if new, else applied."),
    ] = None,
    report: Report = None,
    seed: Seed = 0,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Tell which few prompts made a data set. -o saves each row's group."""
    from ... import retriever

    if json and out == "-":
        raise InputError("--json and -o - would both print. Give -o a file.")
    refuse_ignored("with -o", out is not None, keep_columns=keep_columns)
    found = retriever.discover(
        pairs,
        out,
        bank=bank_folders(bank),
        groups=groups,
        max_groups=max_groups,
        keep_columns=comma_list(keep_columns),
        names=names,
        report=report,
        seed=seed,
        device=device,
        **reading,
    )
    if json:
        return print_json(
            {"groups": found.groups, "unexplained": found.unexplained, "note": found.note}
        )
    tell = notify if out == "-" else say
    for number, group in enumerate(found.groups, 1):
        tell(f"{number}. {group.prompt}")
        tell(
            f"   {group.share:.0%}, {counted(group.rows, 'row')}, "
            f"confidence {group.confidence:.2f}; "
            f"×{group.length_ratios[5]:.2f} the length, {group.words_kept:.0%} of the words kept"
        )
        if group.apart:
            tell(f"   apart by  {group.apart}")
        if group.alternatives:
            tell(f"   or        {' '.join(group.alternatives[:2])}")
        if group.mixed:
            tell(
                f"   mixed     it may hold more than one prompt. {' '.join(group.halves)}".rstrip()
            )
        for example in group.examples[:2]:
            tell(f"   {change(example)}")
    tell(f"Unexplained: {found.unexplained:,} of {counted(len(found.assignments), 'row')}.")
    if found.note:
        tell(f"{found.note} Try --groups {len(found.groups) + 1}.")
