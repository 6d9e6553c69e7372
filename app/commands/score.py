"""`unprompt score`"""

from typing import Annotated, Any

from typer import Argument, Typer

from ...index.counting import counted
from ..terminal import notify, say
from .options import Device, Out, reads_tables

commands = Typer()


@commands.command()
@reads_tables
def score(
    predictions: Annotated[str, Argument(help="A table of ids and answers.")],
    truth: Annotated[list[str], Argument(help="Tables of ids and true prompts.")],
    out: Out = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Score answers as Kaggle's leaderboard did. -o saves each row's score."""
    from ... import retriever

    result = retriever.score(predictions, truth, out, device=device, **reading)
    notify(
        f"{counted(len(result.rows), 'row')}, {result.exact:.1%} with the exact prompt. "
        "The mean of cos³:"
    )
    say(f"{result.mean:.6f}")
