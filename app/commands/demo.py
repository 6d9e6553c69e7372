"""`unprompt demo`"""

from typer import Typer

from ..terminal import say, short
from .options import Banks, Device, bank_folders

commands = Typer()


@commands.command()
def demo(bank: Banks = None, device: Device = "auto") -> None:
    """Recover the prompts of a few examples."""
    from ... import retriever

    for example, result in retriever.demo(bank_folders(bank), device=device):
        say(f"original    {short(example.original, 86)}")
        say(f"rewritten   {short(example.rewritten, 86)}")
        say(f"asked       {example.prompt}")
        say(f"recovered   {result.prompt}")
        say(f"confidence  {result.confidence:.2f}, {result.confidence_in_words}")
        say(f"changes     {'; '.join(result.evidence.changes)}\n")
