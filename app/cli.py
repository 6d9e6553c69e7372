"""The `unprompt` command. Commands import the library when they run, so `--help` is instant."""

import io
import os
import sys
from typing import Annotated

import typer

from ..index.errors import UnpromptError
from .commands import ask, audit, bank, bench, compare, data, demo, discover, recover, score, serve
from .terminal import listen, notify, say

cli = typer.Typer(
    help="Tell which prompt turned a text into a language model's rewrite of it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (demo, recover, score, audit, compare, discover, ask, serve):
    cli.add_typer(command.commands)
cli.add_typer(data.commands, name="data")
cli.add_typer(bank.commands, name="bank")
cli.add_typer(bench.commands, name="bench")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"unprompt {version('unprompt')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    listen()
    try:
        cli(prog_name="unprompt")
    except UnpromptError as error:
        notify(f"unprompt: {error}")
        sys.exit(1)
    except BrokenPipeError:  # the program reading the output, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        notify(
            f"unprompt: {error.strerror or error}{where}. "
            "Check the path, its permissions and the free disk space."
        )
        sys.exit(1)
