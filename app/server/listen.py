"""Open the banks, bind the port, and serve."""

import socket
from collections.abc import Sequence

import uvicorn

from ...index.devices import Device
from ...index.errors import InputError
from ...index.progress import log
from ...retriever.recoverer import Banks, Recoverer
from .guard import is_loopback
from .routes import create_app


def serve(
    bank: Banks = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    device: Device = "auto",
) -> None:
    """Serve the web page and the JSON API until the process is stopped.

    Args:
        bank: A bank's folder, or several for an ensemble. None is the starter bank.
        host: The address to bind. Any but loopback needs a token.
        port: The port to listen on. 0 takes a free one.
        token: The bearer token that every API call must send.
        allow_host: Further host names to answer to. Any but loopback needs a token.
        device: "cpu", "cuda" or "auto".
    """
    if not token and not (is_loopback(host) and all(map(is_loopback, allow_host))):
        raise InputError("Other machines could reach this server. Set UNPROMPT_TOKEN or --token.")
    app = create_app(Recoverer.load(bank, device), token, [host, *allow_host])
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        both = host == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(
            (host, port), family=family, backlog=1024, dualstack_ipv6=both
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port."
        ) from error
    # Connections inherit this. Without it, each reply on a keep-alive connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info(
        "Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.closing.set()  # otherwise shutdown waits for every job and upload
            await super().shutdown(sockets)

    config = uvicorn.Config(app, access_log=False, log_level="warning", timeout_graceful_shutdown=3)
    Server(config).run([listener])
