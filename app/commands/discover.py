"""`unprompt discover`"""

import json as json_format
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option, Typer

from ...index.counting import counted
from ...index.errors import InputError
from ..terminal import change, notify, say
from .options import Banks, Device, Json, Out, Report, Seed, Table, bank_folders, reads_tables

commands = Typer()


@commands.command()
@reads_tables
def discover(
    pairs: Table,
    out: Out = None,
    bank: Banks = None,
    groups: Annotated[int | None, Option(help="The number of prompts, if you know it.")] = None,
    max_groups: Annotated[int, Option(help="Otherwise, look for at most this many.")] = 50,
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
    found = retriever.discover(
        pairs,
        out,
        bank=bank_folders(bank),
        groups=groups,
        max_groups=max_groups,
        report=report,
        seed=seed,
        device=device,
        **reading,
    )
    if json:
        print(
            json_format.dumps(
                {"groups": list(map(asdict, found.groups)), "unexplained": found.unexplained}
            )
        )
        return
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
            tell("   mixed     it may hold more than one prompt")
        for example in group.examples[:2]:
            tell(f"   {change(example)}")
    tell(f"Unexplained: {found.unexplained:,} of {counted(len(found.assignments), 'row')}.")
