"""Bounded queues in front of the engine, each worked by one thread."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ...index import progress

Job = TypeVar("Job")


class Full(Exception):
    """The queue has no room."""


@dataclass(eq=False)
class _Ticket(Generic[Job]):
    job: Job
    context: Context = field(default_factory=copy_context)  # where the request's progress goes
    result: Future[Any] = field(default_factory=Future)
    abandoned: threading.Event = field(default_factory=threading.Event)


class WorkQueue(Generic[Job]):
    """A queue of at most `room` jobs, which one thread runs through `work`.

    Jobs that arrive while the thread is busy are handed to it together, up to `batch`.
    A job whose caller is cancelled leaves the queue or, if it runs alone, stops.
    """

    def __init__(self, work: Callable[[list[Job]], list[Any]], room: int, batch: int = 1) -> None:
        self._work, self._room, self._batch = work, room, batch
        self._waiting: deque[_Ticket[Job]] = deque()
        self._changed, self._is_closed = threading.Condition(), False
        # The thread is a daemon, so that a download that hangs cannot keep the server from exiting.
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()

    async def submit(self, job: Job) -> Any:
        ticket = _Ticket(job)
        with self._changed:
            if len(self._waiting) >= self._room:
                raise Full
            self._waiting.append(ticket)
            self._changed.notify()
        try:
            return await asyncio.wrap_future(ticket.result)
        finally:
            ticket.abandoned.set()
            with self._changed:
                if ticket in self._waiting:
                    self._waiting.remove(ticket)

    def close(self, seconds: float) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join(seconds)

    def _drain(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                count = min(len(self._waiting), self._batch)
                taken = [self._waiting.popleft() for _ in range(count)]
            if taken := [t for t in taken if t.result.set_running_or_notify_cancel()]:
                taken[0].context.run(self._run, taken)

    def _run(self, tickets: list[_Ticket[Job]]) -> None:
        progress.stop.set(tickets[0].abandoned if len(tickets) == 1 else None)
        try:
            results = self._work([ticket.job for ticket in tickets])
        except (Exception, progress.Stopped) as error:
            for ticket in tickets:
                ticket.result.set_exception(error)
        else:
            for ticket, result in zip(tickets, results, strict=True):
                ticket.result.set_result(result)
