"""The HTTP API and the page."""

import socket
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from .. import retriever
from ..index.devices import Device
from ..index.errors import InputError, UnpromptError
from ..index.pairs import LONG
from ..index.progress import log
from ..index.tables import PROMPT, read_batches, stacked, write_table
from ..retriever import Recoverer, Recovery
from ..retriever.examples import EXAMPLES, Example
from ..retriever.recoverer import Banks, Options
from . import schemas
from .guard import BUSY, MAX_BODY, Guard, is_loopback, refusal
from .lanes import Full, Lane

_MAX_UNPACKED = 8 * MAX_BODY


def create_app(
    recoverer: Recoverer, token: str | None = None, hosts: Sequence[str] = (), queue: int = 256
) -> FastAPI:
    app = FastAPI(
        title="unprompt",
        version=version("unprompt"),
        docs_url=None,  # those pages load scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, token=token, hosts=frozenset(host.lower() for host in hosts))
    app.add_exception_handler(Full, lambda *_: refusal(503, BUSY))
    app.add_exception_handler(UnpromptError, _mendable)
    app.add_exception_handler(RequestValidationError, _invalid)

    def answer_each(jobs: list[schemas.OnePair]) -> list[schemas.Answer]:
        findings = list(recoverer.examine((job.original, job.rewritten) for job in jobs))
        options, results = [Options(job.mode, job.top, job.effort) for job in jobs], {}
        for shared in set(options):
            places = [place for place, own in enumerate(options) if own == shared]
            answers = recoverer.answer([findings[place] for place in places], shared)
            results |= dict(zip(places, answers, strict=True))
        return [_answer(results[place], job.evidence) for place, job in enumerate(jobs)]

    # Long jobs have a lane of their own, so that a table never holds up a single pair.
    quick = Lane(answer_each, queue, batch=64)
    slow = Lane[Callable[[], Any]](lambda jobs: [job() for job in jobs], max(queue // 4, 1))

    @app.get("/api/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.get("/api/examples")
    async def examples() -> list[Example]:
        return list(EXAMPLES)

    @app.post("/api/recover")
    async def recover(job: schemas.OnePair) -> schemas.Answer:
        """One pair's prompt."""
        if job.mode == "readable" and len(job.original) + len(job.rewritten) < 10 * LONG:
            return await quick.submit(job)
        return await slow.submit(lambda: answer_each([job])[0])

    @app.post("/api/batch")
    async def batch(job: schemas.ManyPairs) -> schemas.Answers:
        """A prompt for each pair."""

        def work() -> schemas.Answers:
            results = recoverer.recover_many(_texts(job), job.mode, top=job.top, effort=job.effort)
            return schemas.Answers(results=[_answer(result, job.evidence) for result in results])

        return await slow.submit(work)

    @app.post("/api/group")
    async def group(job: schemas.ManyPairs) -> schemas.GroupAnswer:
        """One prompt for pairs that share it."""

        def work() -> schemas.GroupAnswer:
            result = recoverer.recover_group(_texts(job), job.mode, top=job.top, effort=job.effort)
            each = recoverer.recover_many(_texts(job), top=1) if job.evidence else []
            return schemas.GroupAnswer(
                **dict(_answer(result, False)), pairs=[r.evidence for r in each]
            )

        return await slow.submit(work)

    @app.post("/api/ask")
    async def ask(job: schemas.Question) -> schemas.Passages:
        """The passages that answer a question; none if there is no answer."""
        found = await slow.submit(
            lambda: retriever.ask(job.question, job.texts, top=job.top, device=recoverer.device)
        )
        return schemas.Passages(passages=found)

    upload = {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}

    @app.post("/api/table", openapi_extra={"requestBody": upload})
    async def table(request: Request) -> schemas.TableReport:
        """The body is a table of pairs in any format. Tells which prompts made it."""
        body = await request.body()
        return await slow.submit(lambda: _table_report(body, recoverer))

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def serve(
    bank: Banks = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    device: Device = "auto",
) -> None:
    if not token and not (is_loopback(host) and all(map(is_loopback, allow_host))):
        raise InputError("Other machines could reach this server. Set UNPROMPT_TOKEN or --token.")
    app = create_app(Recoverer.load(bank, device), token, [host, *allow_host])
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port."
        ) from error
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info(
        "Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1]
    )
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])


def _texts(job: schemas.ManyPairs) -> list[tuple[str, str]]:
    return [(pair.original, pair.rewritten) for pair in job.pairs]


def _answer(result: Recovery, evidence: bool) -> schemas.Answer:
    return schemas.Answer(
        prompt=result.prompt,
        confidence=result.confidence,
        confidence_in_words=result.confidence_in_words,
        note=result.note,
        candidates=result.candidates,
        evidence=result.evidence if evidence else None,
    )


def _table_report(body: bytes, recoverer: Recoverer) -> schemas.TableReport:
    with tempfile.TemporaryDirectory(prefix="unprompt-") as scratch:
        file, answers = Path(scratch, "The table"), Path(scratch, "answers.csv")
        file.write_bytes(body)
        try:
            frame = _bounded_table(file)
            found = retriever.discover(frame, bank=recoverer)
        except InputError as error:
            message = str(error).replace(str(file), file.name).replace("The frame", file.name)
            raise InputError(message) from error
        groups = found.assignments.select("group", group_prompt=PROMPT)
        write_table(retriever.recover(frame, bank=recoverer).hstack(groups), answers)
        csv = answers.read_bytes().decode()
    return schemas.TableReport(
        rows=len(frame), groups=found.groups, unexplained=found.unexplained, csv=csv
    )


def _bounded_table(file: Path) -> pl.DataFrame:
    batches, rows = [], 0
    with closing(read_batches(file, {}, _MAX_UNPACKED)) as reader:
        for batch in reader:
            batches.append(batch)
            if (rows := rows + len(batch)) > schemas.MAX_TABLE_ROWS:
                raise InputError(
                    f"The table has over {schemas.MAX_TABLE_ROWS:,} rows. Use the command line."
                )
    return stacked(batches)


def _mendable(request: Request, error: Exception) -> JSONResponse:
    return refusal(400 if isinstance(error, InputError) else 500, str(error))


def _invalid(request: Request, error: Any) -> JSONResponse:
    """FastAPI's own reply would repeat the whole body."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:100].encode(errors="replace").decode()
    return refusal(422, f"{place}: {first['msg']}")
