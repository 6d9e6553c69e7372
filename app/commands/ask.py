"""`unprompt ask`"""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..terminal import print_json, say, short
from .options import Device, Json, reads_tables

commands = Typer()


@commands.command()
@reads_tables
def ask(
    question: Annotated[str, Argument(help="A question that a passage of the files answers.")],
    files: Annotated[list[str], Argument(help="Text or Word files, tables, or folders of them.")],
    model: Annotated[
        list[str] | None, Option(help="The reader. Repeat to compare several.")
    ] = None,
    top: Annotated[int, Option(help="Passages to show for each model.")] = 3,
    device: Device = "auto",
    json: Json = False,
    **reading: Any,
) -> None:
    """Find the passage that answers a question."""
    from ... import retriever

    passages = retriever.ask(question, files, model=model, top=top, device=device, **reading)
    if json:
        return print_json(passages)
    for name in model if model and len(model) > 1 else [None]:
        own = [passage for passage in passages if name in (None, passage.model)]
        if name:
            say(f"{name}:")
        for passage in own:
            say(short(passage.answer, 200))
            start, end = (at - passage.passage_start for at in (passage.start, passage.end))
            marked = f"{passage.passage[:start]}[[{passage.answer}]]{passage.passage[end:]}"
            say(f"  {passage.file}, {passage.start}-{passage.end}: {short(marked, 600)}")
        if not own:
            say("No answer was found.")
