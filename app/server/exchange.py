"""One request from end to end: its body has a deadline, and its work ends when its client goes."""

import asyncio
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .guard import BUSY, refusal

MAX_HELD = 256 << 20  # bytes of all the large bodies in hand
_SMALL = 256 << 10  # such a body is never refused for the sake of others
PAUSE_SECONDS, BODY_SECONDS = 10, 300


@dataclass
class Exchange:
    app: ASGIApp
    closing: asyncio.Event  # set when the server stops
    held: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        last: Message | None = None  # that was sent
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
        """Bytes count as they arrive, so an upload that stalls holds only what it has sent."""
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
        # With the body read, all that can still be received is that the client has gone.
        await _unless(*map(asyncio.ensure_future, (self.app(scope, replay.get, send), receive())))


async def _unless(work: asyncio.Future, interruption: asyncio.Future) -> bool:
    """Whether the work came to its own end."""
    try:
        await asyncio.wait([work, interruption], return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        interruption.cancel()
    await asyncio.wait([work])
    if not work.cancelled():
        work.result()
    return not work.cancelled()
