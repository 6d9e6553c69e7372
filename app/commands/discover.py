"""`unprompt discover`"""

import json as json_format
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option, Typer

from ...index.errors import InputError
from ..terminal import notify, say, short
from .options import Banks, Device, Json, Out, Seed, Table, bank_folders, reads_tables

commands = Typer()


@commands.command()
@reads_tables
def discover(
    pairs: Table,
    out: Out = None,
    bank: Banks = None,
    groups: Annotated[int | None, Option(help="The number of prompts, if you know it.")] = None,
    max_groups: Annotated[int, Option(help="Otherwise, look for at most this many.")] = 50,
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
        tell(f"   {group.share:.0%}, {group.rows:,} rows, confidence {group.confidence:.2f}")
        for row, original, rewritten in group.examples[:2]:
            tell(f"   {row}: {short(original, 42)} → {short(rewritten, 42)}")
    tell(f"Unexplained: {found.unexplained:,} of {len(found.assignments):,} rows.")
