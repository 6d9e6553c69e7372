"""`unprompt compare`"""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..terminal import print_json, say
from .options import Banks, Device, Json, Report, bank_folders, comma_list, reads_tables

commands = Typer()


@commands.command()
@reads_tables
def compare(
    first: Annotated[str, Argument(help="A table of pairs, or a folder of tables.")],
    second: Annotated[str | None, Argument(help="Another, unless --by is given.")] = None,
    by: Annotated[str | None, Option(help="The column that parts one table in two sets.")] = None,
    values: Annotated[
        list[str] | None, Option(help="The two of its values to compare, with a comma.")
    ] = None,
    report: Report = None,
    bank: Banks = None,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Tell whether two sets of pairs were made by different instructions."""
    from ... import retriever

    found = retriever.compare(
        first,
        second,
        by=by,
        values=values if values and len(values) > 1 else comma_list(values),
        bank=bank_folders(bank),
        report=report,
        device=device,
        **reading,
    )
    if json:
        return print_json(found)
    say(found.verdict)
    for difference in found.differences:
        say(f"  {difference.text}")
    for name, audit in zip(found.names, found.audits, strict=True):
        say(f"{name}: {audit.instruction}")
        if audit.degree:
            say(f"  {audit.degree.text}")
