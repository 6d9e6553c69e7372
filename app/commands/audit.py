"""`unprompt audit`"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from ...index.counting import counted
from ..terminal import change, print_json, say, some
from .options import Banks, Device, Json, Report, Table, bank_folders, reads_tables

if TYPE_CHECKING:
    from ...retriever.audits.findings import Audit

commands = Typer()


@commands.command()
@reads_tables
def audit(
    pairs: Table,
    group_by: Annotated[str | None, Option(help="Audit each value of this column.")] = None,
    over: Annotated[
        str | None, Option(help="A column of dates or numbers: find when the instruction changed.")
    ] = None,
    report: Report = None,
    bank: Banks = None,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Tell which one instruction made all of these pairs."""
    from ... import retriever

    options = {"group_by": group_by, "over": over, "report": report, "device": device}
    found: Any = retriever.audit(pairs, bank=bank_folders(bank), **options, **reading)
    if json:
        print_json(found)
    elif over:
        for number, period in enumerate(found.periods):
            rows = f"{counted(period.rows, 'row')}, {period.first_id} to {period.last_id}"
            say("\n" * bool(number) + f"From {period.start} to {period.end} ({rows})")
            for difference in period.differences[:3]:
                say(f"  {difference.text}")
            _show(period)
        if len(found.periods) == 1:
            say("No change was found.")
    elif isinstance(found, dict):
        for number, (name, one) in enumerate(found.items()):
            say("\n" * bool(number) + f"{group_by}: {name}")
            _show(one)
    else:
        _show(found)


def _show(found: "Audit") -> None:
    from ...retriever.audits.report import MIXED

    say(found.instruction or "No pair shows anything.")
    for part in found.parts:
        say(f"  {part.text} {part.shown:,} of {part.of:,}, confidence {part.confidence:.2f}")
        if part.example:
            say(f"      {change(part.example, part.text)}")
    if found.degree:
        say(found.degree.text)
    if found.also_observed:
        say("Also observed, but probably not asked for:")
    for part in found.also_observed:
        say(f"  {part.text} {part.shown:,} of {part.of:,}, confidence {part.confidence:.2f}")
    if found.misfits:
        say(f"Do not fit: {some(found.misfits)}.")
    if found.left_out:
        say(f"Left out: {some([f'{row} ({why})' for row, why in found.left_out.items()])}.")
    if found.mixed:
        say(f"{MIXED} Try `unprompt discover`.")
