"""Long work reports here, and can be stopped here. Nothing is printed without a `display`."""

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
    """Nobody waits for the work any more. As with KeyboardInterrupt, no handler should catch it."""


stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


def check_stop() -> None:
    """Called for each pair that is read and each run of a model."""
    if (event := stop.get()) and event.is_set():
        raise Stopped
