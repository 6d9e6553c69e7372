"""Time whole jobs: `recover` on a table, the server, `audit`, `discover` and `bank build`."""

import json
import subprocess
import sys
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import polars as pl

from ..index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ..index.errors import ModelError
from ..index.files import StrPath
from ..index.text import word_cache
from ..retriever import Recoverer, audit, discover, recover
from ..retriever import bank as banks
from .methods import Pairs, answers
from .stopwatch import COMMAND, seconds

_REQUESTS = 100


def time_jobs(
    recoverer: Recoverer, bank: StrPath | None, pairs: Pairs, table_rows: int, scratch: Path
) -> pl.DataFrame:
    """The seconds and throughput of each job. The table job repeats the pairs to `table_rows`."""
    frame = pl.DataFrame(pairs, [ORIGINAL, REWRITTEN], orient="row").with_row_index(ID)
    known = frame.with_columns(pl.Series(PROMPT, answers(recoverer, pairs, "readable")()))
    table = scratch / "pairs.parquet"
    frame[np.arange(table_rows) % len(frame)].write_parquet(table)
    jobs: dict[str, tuple[int, Callable[[], object]]] = {
        "a table": (table_rows, lambda: recover(table, scratch / "out.parquet", bank=recoverer)),
        "audit": (len(frame), lambda: audit(frame, bank=recoverer)),
        "discover": (len(frame), lambda: discover(frame, bank=recoverer)),
        "bank build": (
            len(frame),
            lambda: banks.build(known, scratch / "b", device=recoverer.device),
        ),
    }
    lines = []
    for name, (rows, job) in jobs.items():
        word_cache.forget()
        lines.append((name, rows, seconds(job)))
    some = pairs[:_REQUESTS]
    lines.append(
        ("the server, a request for each", len(some), _serve(some, bank, recoverer.device))
    )
    timings = pl.DataFrame(lines, ["job", "pairs", "seconds"], orient="row")
    return timings.with_columns((pl.col("pairs") / pl.col("seconds")).alias("pairs/s"))


def _serve(pairs: Pairs, bank: StrPath | None, device: str) -> float:
    """The seconds that a real server takes to answer the pairs one by one, with evidence."""
    options = ["--port=0", f"--device={device}", *([f"--bank={bank}"] if bank else [])]
    command = [sys.executable, "-P", *COMMAND, "serve", *options, "--token=bench"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = (line.partition("http://127.0.0.1:")[2] for line in server.stderr or [])
            if not (port := next(filter(None, ports), None)):
                raise ModelError("The server did not start. Run `unprompt serve` to see why.")
            connection = HTTPConnection("127.0.0.1", int(port))

            def ask(original: str, rewritten: str) -> None:
                body = json.dumps({"original": original, "rewritten": rewritten})
                headers = {"Content-Type": "application/json", "Authorization": "Bearer bench"}
                connection.request("POST", "/api/recover", body, headers)
                if (reply := connection.getresponse()).read() and reply.status != 200:
                    raise ModelError(f"The server answered {reply.status}. Give shorter texts.")

            ask("The shop is shut.", "Alas, it hath closed.")
            return sum(seconds(ask, *pair) for pair in pairs)
        finally:
            server.terminate()
