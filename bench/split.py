"""Split the time of real calls into tokenizing, the encoder, faiss and the host (all else)."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from threading import get_ident
from typing import Any
from unittest.mock import patch

from ..retriever import Recoverer

PARTS = "tokenizing", "encoder", "faiss", "host"


def split(recoverer: Recoverer, calls: Sequence[Callable[[], object]]) -> list[dict[str, float]]:
    """For each call, the seconds of each of PARTS. They add up to the time on the clock.

    In a batch the encoder runs in other threads meanwhile. So the other three are this thread's
    CPU time, and the encoder gets the rest: the time that this thread ran it or waited for it.
    """
    spent: dict[str, float] = defaultdict(float)
    encoder, thread = recoverer.models.encoder, get_ident()
    indexes = (part.index for b in recoverer.banks for part in (b.fitted.prompts, b.fitted.pairs))
    watched = [
        ("tokenizing", encoder.splitter, "split"),
        ("tokenizing", recoverer.scorer, "count_tokens"),
        ("encoder", encoder.runtime, "run"),
        *(("faiss", index, "lookup") for index in indexes),
    ]

    def timed(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: object) -> Any:
            start, result = time.thread_time(), work(*arguments)
            spent[part] += (time.thread_time() - start) * (get_ident() == thread)
            return result

        return run

    found = []
    with ExitStack() as stack:
        for part, owner, name in watched:
            stack.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        for call in calls:
            spent.clear()
            start, busy = time.perf_counter(), time.thread_time()
            call()
            busy, took = time.thread_time() - busy, time.perf_counter() - start
            host = busy - sum(spent.values())
            encoding = took - host - spent["tokenizing"] - spent["faiss"]
            found.append(dict(spent) | {"encoder": encoding, "host": host})
    return found
