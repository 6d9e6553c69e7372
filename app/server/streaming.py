"""Stream a long job's progress and then its reply as JSON Lines, if the client accepts them."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from ...index import progress
from ...index.errors import UnpromptError
from .failures import failure
from .work_queue import Full

LINES = "application/x-ndjson"
_SECONDS = 0.25  # between two lines


class _Watch:
    """A progress display that only records the current step. The worker's thread writes to it."""

    def __init__(self) -> None:
        self.now: dict[str, Any] = {"step": "Waiting for other work", "share": None}

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[progress.Advance]:
        outer, own = self.now, {"step": label, "share": 0 if total else None}

        def advance(amount: float) -> None:
            if total:
                own["share"] = min(own["share"] + amount / total, 1)

        self.now = own
        try:
            yield advance
        finally:
            self.now = outer


async def with_progress(request: Request, job: Callable[[], Awaitable[BaseModel]]) -> Any:
    if LINES not in request.headers.get("accept", ""):
        return await job()
    return StreamingResponse(_lines(job), media_type=LINES)


async def _lines(job: Callable[[], Awaitable[BaseModel]]) -> AsyncIterator[str]:
    progress.display.set((watch := _Watch()).task)
    running = asyncio.ensure_future(job())
    # A cancelled request may leave this generator suspended, so its `finally` would come late.
    if request := asyncio.current_task():
        request.add_done_callback(lambda _: running.cancel())
    while not (await asyncio.wait([running], timeout=_SECONDS))[0]:
        yield json.dumps({"progress": watch.now}) + "\n"
    try:
        yield f'{{"reply": {running.result().model_dump_json()}}}\n'
    except (UnpromptError, Full) as error:
        yield json.dumps(failure(error)[1]) + "\n"
