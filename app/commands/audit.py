"""`unprompt audit`"""

import json as json_format
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from ..terminal import change, say, some
from .options import Banks, Device, Json, Report, Table, bank_folders, reads_tables

if TYPE_CHECKING:
    from ...retriever.findings import Audit

commands = Typer()


@commands.command()
@reads_tables
def audit(
    pairs: Table,
    group_by: Annotated[str | None, Option(help="Audit each value of this column.")] = None,
    report: Report = None,
    bank: Banks = None,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Tell which one instruction made all of these pairs."""
    from ... import retriever

    found = retriever.audit(
        pairs, group_by=group_by, bank=bank_folders(bank), report=report, device=device, **reading
    )
    if json:
        print(json_format.dumps(found, default=asdict, indent=2))
    elif isinstance(found, dict):
        for number, (name, one) in enumerate(found.items()):
            say("\n" * bool(number) + f"{group_by}: {name}")
            _show(one)
    else:
        _show(found)


def _show(found: "Audit") -> None:
    from ...retriever.report import MIXED

    say(found.instruction or "No pair shows anything.")
    for part in found.parts:
        say(f"  {part.text} {part.shown:,} of {part.of:,}, confidence {part.confidence:.2f}")
        if part.example:
            say(f"      {change(part.example, part.text)}")
    if found.misfits:
        say(f"Do not fit: {some(found.misfits)}.")
    if found.left_out:
        say(f"Left out: {some([f'{row} ({why})' for row, why in found.left_out.items()])}.")
    if found.mixed:
        say(f"{MIXED} Try `unprompt discover`.")
