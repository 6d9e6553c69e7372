"""Long work reports here. Nothing is printed unless a program installs a `display`."""

import logging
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
