"""`unprompt serve`"""

from typing import Annotated

from typer import Option, Typer

from .options import Banks, Device, bank_folders

commands = Typer()


@commands.command()
def serve(
    bank: Banks = None,
    host: Annotated[
        str, Option(help="The address to bind. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None, Option(envvar="UNPROMPT_TOKEN", help="Required of every API call.")
    ] = None,
    allow_host: Annotated[list[str] | None, Option(help="Another host name to answer to.")] = None,
    device: Device = "auto",
) -> None:
    """Serve the web page and the JSON API."""
    from .. import server

    server.serve(
        bank_folders(bank),
        host=host,
        port=port,
        token=token,
        allow_host=allow_host or [],
        device=device,
    )
