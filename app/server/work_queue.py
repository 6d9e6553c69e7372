"""Bounded queues in front of the engine, each worked by one thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

Job = TypeVar("Job")


class Full(Exception):
    """The queue has no room."""


class WorkQueue(Generic[Job]):
    """Jobs that arrive while the thread is busy are handed to it together."""

    def __init__(self, work: Callable[[list[Job]], list[Any]], room: int, batch: int = 1) -> None:
        self._work, self._room, self._batch = work, room, batch
        self._waiting: list[tuple[Job, asyncio.Future[Any]]] = []
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, job: Job) -> Any:
        if len(self._waiting) >= self._room:
            raise Full
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((job, result))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await result

    async def _drain(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting[: self._batch], self._waiting[self._batch :]
            running = asyncio.wrap_future(self._thread.submit(self._work, [j for j, _ in taken]))
            await asyncio.wait([running])
            for position, (_, result) in enumerate(taken):
                if result.cancelled():
                    continue
                if error := running.exception():
                    result.set_exception(error)
                else:
                    result.set_result(running.result()[position])
