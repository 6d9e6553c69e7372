"""The checks of host, origin, token and size that a request passes before its body is read."""

import ipaddress
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 32 << 20  # bytes

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def refusal(status: int, detail: str, **more: object) -> JSONResponse:
    extra = {
        401: {"WWW-Authenticate": "Bearer"},
        408: {"Connection": "close"},
        503: {"Retry-After": "1"},
    }
    return JSONResponse({"detail": detail, **more}, status, extra.get(status))


BUSY = "The server is busy. Try again in a moment."


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    hosts: frozenset[str]  # names to answer to, besides loopback's

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refused = self._refuse(scope["path"], Headers(scope=scope))
        await (refused or self.app)(scope, receive, send_guarded)

    def _refuse(self, path: str, headers: Headers) -> JSONResponse | None:
        authority = headers.get("host", "").lower()
        host = (
            authority[1:].partition("]")[0] if authority[:1] == "[" else authority.partition(":")[0]
        )
        # Another site can point its own name at this server (DNS rebinding), but not an IP address.
        if not (is_loopback(host) or host in self.hosts or (self.token and _address(host))):
            return refusal(400, "This Host is not served. Start the server with --allow-host.")
        if headers.get("origin", f"//{authority}").lower().partition("//")[2] != authority:
            return refusal(403, "Requests from other sites are refused.")
        given = headers.get("authorization", "").encode("latin-1")  # the bytes that were sent
        if (
            self.token
            and path.startswith("/api/")
            and not secrets.compare_digest(given, f"Bearer {self.token}".encode())
        ):
            return refusal(401, "Send the server's token as: Authorization: Bearer TOKEN")
        if "transfer-encoding" in headers:
            return refusal(411, "Send the body with a Content-Length.")
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return refusal(
                413, f"The body is over {MAX_BODY >> 20} MB. Use the command line for this."
            )
        return None
