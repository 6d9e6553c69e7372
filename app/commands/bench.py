"""`unprompt bench …`"""

from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from ...index.errors import InputError
from ..terminal import consent, notify, say
from .options import Device, Yes, bank_folder, reads_tables

commands = Typer(help="Measure quality, speed and scale.", no_args_is_help=True)

Compared = Annotated[str | None, Option(help="Add this GGUF language model, as for --polish.")]


@commands.command()
@reads_tables
def quality(
    bank: Annotated[
        str, Argument(help="A bank's folder, `starter`, or a table to build one from.")
    ],
    test: Annotated[list[str] | None, Argument(help="Pairs with their true prompts.")] = None,
    out: Annotated[
        str, Option("--out", "-o", help="A folder for the table, rows and plot.")
    ] = "quality",
    split: Annotated[float, Option(help="Without TEST: the share of prompts to test on.")] = 0.2,
    rows: Annotated[int | None, Option(help="Test on this many rows, evenly spread.")] = None,
    predictions: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Add a method.")
    ] = None,
    encoder: Annotated[list[str] | None, Option(help="Add a bank built with this encoder.")] = None,
    effort: Annotated[list[int] | None, Option(help="Add leaderboard mode at this effort.")] = None,
    ensemble: Annotated[list[str] | None, Option(help="A bank to add in the ensemble.")] = None,
    hint: Annotated[str | None, Option(help="A column of guesses to add in the ensemble.")] = None,
    plain: Annotated[bool, Option(help="Include the plain pipeline, which is slow.")] = True,
    model: Compared = None,
    yes: Yes = False,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Score each stage, the baselines and anyone's predictions."""
    from ... import bench

    if any("=" not in given for given in predictions or []):
        raise InputError("Write each of --predictions as NAME=FILE.")
    report = bench.quality(
        bank_folder(bank),
        test or None,
        out,
        split=split,
        rows=rows,
        predictions={name: file for name, _, file in (p.partition("=") for p in predictions or [])},
        encoders=encoder or [],
        efforts=effort or [],
        ensemble=list(map(bank_folder, ensemble or [])),
        hint=hint,
        plain=plain,
        model=model,
        yes=consent(yes),
        device=device,
        **reading,
    )
    say(report)
    notify(f"The table, the raw rows and the plot are in {out}.")


@commands.command()
@reads_tables
def many(
    pairs: Annotated[list[str], Argument(help="Pairs with their true prompts, 100 rows of each.")],
    job: Annotated[
        list[str] | None, Option(help="audit, compare, over, discover or bank. Repeatable.")
    ] = None,
    prompt: Annotated[
        list[str] | None, Option(help="A piece of a prompt to use. Repeatable; the order counts.")
    ] = None,
    within: Annotated[str | None, Option(help="Measure each value of this column apart.")] = None,
    draws: Annotated[int, Option(help="How often each job draws its rows.")] = 24,
    seed: Annotated[int, Option(help="Seeds the draws.")] = 0,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Measure the commands for many pairs, on random draws whose prompts are known."""
    from ... import bench

    say(
        bench.many(
            pairs,
            jobs=job or [],
            prompts=prompt or [],
            within=within,
            draws=draws,
            seed=seed,
            device=device,
            **reading,
        )
    )


@commands.command()
@reads_tables
def speed(
    pairs: Annotated[
        list[str] | None, Argument(help="Pairs to time, or else 100 that ship.")
    ] = None,
    bank: Annotated[str, Option(help="A bank's folder.")] = "starter",
    rows: Annotated[int, Option(help="Use at most this many.")] = 500,
    model: Compared = None,
    yes: Yes = False,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Time the product beside the plain pipeline."""
    from ... import bench

    say(
        bench.speed(
            pairs or None,
            bank=bank_folder(bank),
            rows=rows,
            model=model,
            yes=consent(yes),
            device=device,
            **reading,
        )
    )


@commands.command()
def scale(
    size: Annotated[list[int] | None, Option(help="A bank's pairs. Repeatable.")] = None,
    prompts: Annotated[int, Option(help="Distinct prompts in each bank.")] = 10_000,
    rows: Annotated[int, Option(help="Rows to answer, and then ten times as many.")] = 4_000,
    words: Annotated[int, Option(help="The length of the banks' texts.")] = 100,
    device: Device = "auto",
) -> None:
    """Show how build, load, query and memory grow, from 10,000 to 1,000,000 pairs."""
    from ... import bench

    say(
        bench.scale(
            size or (10_000, 100_000, 1_000_000),
            prompts=prompts,
            rows=rows,
            words=words,
            device=device,
        )
    )


@commands.command()
def devices(model: Compared = None, yes: Yes = False) -> None:
    """Run each CUDA path, compare its results with the CPU's, and time both."""
    from ... import bench

    say(report := bench.devices(model=model, yes=consent(yes)))
    raise Exit(not report.passed)
