"""Progress reports and cancellation for long work. Nothing is printed without a `display`."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("unprompt")
log.addHandler(logging.NullHandler())


@contextmanager
def silent(label: str, total: float | None) -> Iterator[Advance]:
    yield lambda _: None


display: ContextVar[Display] = ContextVar("display", default=silent)


def task(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a piece of work; call the yielded function with each amount done."""
    return display.get()(label, total)


class Stopped(BaseException):
    """The work was cancelled. As with KeyboardInterrupt, no handler should catch it."""


stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


def check_stop() -> None:
    """Raise Stopped if the work was cancelled. Reading a pair and running a model both call it."""
    if (event := stop.get()) and event.is_set():
        raise Stopped
