"""Let worker processes use this process's GPU, so that CUDA starts once and holds one copy.

A worker reads, tokenizes and reranks for itself. It sends each run of a model and each search of
an index to its parent, over a local socket or pipe that needs a secret key.
"""

import os
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any, Protocol, cast

from ...index.devices import Device
from ...index.models.encoders import LazyModel
from ...index.models.runtime import BorrowedRuntime
from ...index.vectors.faiss_index import FaissIndex
from ..pipeline import Pipeline

Part = LazyModel | FaissIndex


class Engine(Protocol):
    """What workers need of a `Recoverer`."""

    pipeline: Pipeline
    device: Device

    def reopener(self, device: Device) -> Callable[[], "Engine"]: ...


@dataclass(frozen=True)
class Loan:
    """A stand-in that a worker unpickles as a recoverer that runs on its parent's GPU."""

    open_on_cpu: Callable[[], Engine]
    address: str
    key: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _borrow, (self.open_on_cpu, self.address, self.key)


@contextmanager
def lend(recoverer: Engine) -> Generator[Loan]:
    """Serve workers' model runs and index searches within this block. Yield what to send them."""
    key, parts, closing = os.urandom(32), _parts(recoverer.pipeline), threading.Event()

    def accept() -> None:
        while not closing.is_set():
            with suppress(OSError, EOFError, AuthenticationError):
                threading.Thread(
                    target=_serve, args=(listener.accept(), parts), daemon=True
                ).start()

    with Listener(backlog=256, authkey=key) as listener:
        (door := threading.Thread(target=accept, daemon=True)).start()
        try:
            yield Loan(recoverer.reopener("cpu"), str(listener.address), key)
        finally:
            closing.set()
            Client(listener.address).close()  # This wakes the thread that is blocked in `accept`.
            door.join()


def _parts(pipeline: Pipeline) -> list[Part]:
    """The models and indexes that can run on a GPU, in an order that all processes share."""
    parts: list[Part] = [pipeline.encoder, pipeline.scorer]
    for bank in pipeline.banks:
        parts += bank.fitted.prompts.index, bank.fitted.pairs.index
        parts += [bank.text_encoder] if bank.text_encoder else []
    return parts


def _serve(connection: Any, parts: list[Part]) -> None:
    with connection, suppress(EOFError, OSError):  # These errors mean that the worker has ended.
        while True:
            number, arguments = connection.recv()
            part = parts[number]
            try:
                run = part.lookup if isinstance(part, FaissIndex) else part.runtime.run
                result = run(*arguments)
            except Exception as error:
                result = error
            connection.send(result)


@lru_cache(maxsize=1)
def _borrow(open_on_cpu: Callable[[], Engine], address: str, key: bytes) -> Engine:
    """Open the banks in a worker, and route its model runs and index searches to the parent."""
    recoverer, connection, turn = open_on_cpu(), Client(address, authkey=key), threading.Lock()

    def call(number: int, *arguments: object) -> Any:
        with turn:
            connection.send((number, arguments))
            result = connection.recv()
        if isinstance(result, Exception):
            raise result
        return result

    for number, part in enumerate(_parts(recoverer.pipeline)):
        if isinstance(part, FaissIndex):
            part.lookup = cast(Any, partial(call, number))
        else:
            part.runtime = BorrowedRuntime(part.model, partial(call, number))
    return recoverer
