"""`unprompt data …`"""

from typing import Annotated, Any, Literal

from typer import Option, Typer

from ...index.counting import counted
from ...index.errors import InputError
from ..terminal import notify
from .options import Device, Out, Seed, Table, reads_tables

commands = Typer(help="Clean, deduplicate, sample and convert tables.", no_args_is_help=True)

Removed = Annotated[str | None, Option(help="Write the removed and cut rows here, with why.")]


@commands.command()
@reads_tables
def clean(
    table: Table,
    out: Out = None,
    openings: Annotated[
        Literal["strip", "drop", "keep"],
        Option(help='strip, keep, or drop the row with a "Sure, …" line.'),
    ] = "strip",
    min_words: Annotated[int, Option(help="Remove rows whose prompt has fewer words.")] = 0,
    removed: Removed = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Remove nulls, duplicates, unchanged texts, replies that failed, and junk prompts."""
    from ...retriever import data

    notify(
        data.clean(
            table,
            out or "-",
            openings=openings,
            min_words=min_words,
            removed=removed,
            device=device,
            **reading,
        )
    )


@commands.command()
@reads_tables
def dedup(
    table: Table,
    out: Out = None,
    threshold: Annotated[float, Option(help="The cosine from which two prompts are one.")] = 0.93,
    model: Annotated[str, Option(help="The encoder.")] = "mixedbread-ai/mxbai-embed-large-v1",
    removed: Removed = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Keep one row of each group of near-identical prompts."""
    from ...retriever import data

    notify(
        data.dedup(
            table,
            out or "-",
            threshold=threshold,
            model=model,
            removed=removed,
            device=device,
            **reading,
        )
    )


@commands.command()
@reads_tables
def sample(
    table: Table,
    rows: Annotated[int, Option("--rows", "-n", help="The exact number of rows to take.")],
    out: Out = None,
    by: Annotated[
        str | None, Option(help="Take from each value of this column in proportion.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Keep such rows. Repeatable.")
    ] = None,
    long_outputs: Annotated[
        bool, Option("--long-outputs", help="Keep rewrites of at least the mean length.")
    ] = False,
    seed: Seed = 0,
    **reading: Any,
) -> None:
    """Draw a seeded, stratified sample."""
    from ...retriever import data

    filters: dict[str, list[str]] = {}
    for name, sign, value in (condition.partition("=") for condition in where or []):
        if not sign:
            raise InputError("Write each --where as COLUMN=VALUE.")
        filters.setdefault(name, []).append(value)
    data.sample(
        table,
        out or "-",
        rows=rows,
        by=by,
        where=filters,
        long_outputs=long_outputs,
        seed=seed,
        **reading,
    )
    notify(f"{counted(rows, 'row')} sampled.")


@commands.command()
@reads_tables
def convert(
    table: Table,
    out: Out = None,
    to: Annotated[
        Literal["same", "kaggle", "instruction"],
        Option(help="Column names: same, kaggle, or instruction (with input and output)."),
    ] = "same",
    **reading: Any,
) -> None:
    """Write a table in another format."""
    from ...retriever import data

    notify(f"{counted(len(data.convert(table, out or '-', to=to, **reading)), 'row')} converted.")
