"""`unprompt data …`, and the commands that read a user's own data: discover and ask."""

import json as json_format
from dataclasses import asdict
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from ..index.errors import InputError
from .options import Banks, Device, Json, Out, Seed, bank_folders, reads_tables
from .terminal import notify, say, short

commands = Typer(help="Clean, deduplicate, sample and convert tables.", no_args_is_help=True)
top_level = Typer()

Table = Annotated[str, Argument(help="A table in any format; - is standard input.")]
Removed = Annotated[str | None, Option(help="Write the removed rows here, with the reason.")]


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
    **reading: Any,
) -> None:
    """Remove nulls, duplicates, unchanged texts, refusals and junk prompts."""
    from ..retriever import data

    notify(
        data.clean(
            table, out or "-", openings=openings, min_words=min_words, removed=removed, **reading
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
    from ..retriever import data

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
    from ..retriever import data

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
    notify(f"{rows:,} rows sampled.")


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
    from ..retriever import data

    notify(f"{len(data.convert(table, out or '-', to=to, **reading)):,} rows converted.")


@top_level.command()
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
    from .. import retriever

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


@top_level.command()
@reads_tables
def ask(
    question: Annotated[str, Argument(help="A question that a passage of the files answers.")],
    files: Annotated[list[str], Argument(help="Text files, or tables of pairs.")],
    model: Annotated[
        list[str] | None, Option(help="The reader. Repeat to compare several.")
    ] = None,
    top: Annotated[int, Option(help="Passages to show for each model.")] = 3,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Find the passage that answers a question."""
    from .. import retriever

    passages = retriever.ask(question, files, model=model, top=top, device=device, **reading)
    if json:
        print(json_format.dumps(list(map(asdict, passages)), indent=2))
        return
    for name in model if model and len(model) > 1 else [None]:
        own = [passage for passage in passages if name in (None, passage.model)]
        if name:
            say(f"{name}:")
        for passage in own:
            say(f"{short(passage.answer, 200)}  ({passage.score:.2f})")
            say(f"  {passage.file}, {passage.start}-{passage.end}: …{short(passage.passage, 400)}…")
        if not own:
            say("No answer was found.")
