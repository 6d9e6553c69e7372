"""Middleware that limits a request body's time and memory, and cancels abandoned work."""

import asyncio
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .guard import BUSY, refusal

MAX_HELD = 256 << 20  # bytes of request bodies in memory, beyond which large ones are refused
_SMALL = 256 << 10  # a body of up to this many bytes is accepted even beyond MAX_HELD
PAUSE_SECONDS, BODY_SECONDS = 10, 300


@dataclass
class Exchange:
    app: ASGIApp
    closing: asyncio.Event  # set when the server stops
    held: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        last: Message | None = None  # the last message that was sent
        pieces: list[bytes] = []

        async def reply(message: Message) -> None:
            nonlocal last
            last = message
            await send(message)

        serving = asyncio.create_task(self._serve(scope, receive, reply, pieces))
        try:
            is_served = await _unless(serving, asyncio.create_task(self.closing.wait()))
        finally:
            self.held -= sum(map(len, pieces))
        if is_served:
            return
        if last is None:
            await refusal(503, "The server is stopping.")(scope, receive, send)
        elif last["type"] == "http.response.start" or last.get("more_body"):
            await send({"type": "http.response.body"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send, pieces: list[bytes]) -> None:
        """Read the whole body, then run the app until it finishes or the client disconnects.

        Bytes count as they arrive, so an upload that stalls holds only what it has sent.
        """
        message, size = {"more_body": True}, 0
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while message.get("more_body"):
                    message = await asyncio.wait_for(receive(), PAUSE_SECONDS)
                    if message["type"] == "http.disconnect":
                        return
                    pieces.append(message.get("body", b""))
                    size, self.held = size + len(pieces[-1]), self.held + len(pieces[-1])
                    if size > _SMALL and self.held > MAX_HELD:
                        return await refusal(503, BUSY)(scope, receive, send)
        except TimeoutError:
            late = refusal(408, "The body stopped arriving. Send it again.")
            return await late(scope, receive, send)
        pieces[:] = [b"".join(pieces)]
        replay: asyncio.Queue[Message] = asyncio.Queue()
        replay.put_nowait({"type": "http.request", "body": pieces[0]})
        # Once the body is read, `receive` returns only when the client disconnects.
        await _unless(*map(asyncio.ensure_future, (self.app(scope, replay.get, send), receive())))


async def _unless(work: asyncio.Future, interruption: asyncio.Future) -> bool:
    """Await `work`, cancelling it if `interruption` ends first. Return whether it finished."""
    try:
        await asyncio.wait([work, interruption], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        interruption.cancel()
    await asyncio.wait([work])
    if not work.cancelled():
        work.result()
    return not work.cancelled()
