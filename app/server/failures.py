"""Turn errors into HTTP replies, whose messages name API fields in place of CLI options."""

from typing import Any

from fastapi import Request
from fastapi.responses import JSONResponse

from ...index.errors import BankError, InputError
from ...index.progress import log
from .guard import BUSY, refusal
from .work_queue import Full

_FIELDS = "original_column", "rewritten_column", "id_column", "encoding", "sheet", "groups"


class TableError(InputError):
    """An input error that lists a client's choices: the table's `columns`, `sheets` or `values`."""

    def __init__(self, message: str, **choices: object) -> None:
        super().__init__(message)
        self.choices = choices


def failure(error: Exception) -> tuple[int, dict[str, Any]]:
    if isinstance(error, Full):
        return 503, {"detail": BUSY}
    if not isinstance(error, InputError):  # its message would show the server's paths and commands
        log.warning("%s", error)
        what = "open its bank" if isinstance(error, BankError) else "download or run a model"
        return 500, {"detail": f"The server could not {what}. Its log says why."}
    detail = str(error).replace("give --no-header", "set `header`")
    for field in _FIELDS:
        detail = detail.replace(f"--{field.replace('_', '-')}", f"`{field}`")
    return 400, {"detail": detail, **(error.choices if isinstance(error, TableError) else {})}


def mendable(request: Request, error: Exception) -> JSONResponse:
    status, body = failure(error)
    return refusal(status, **body)


def invalid(request: Request, error: Any) -> JSONResponse:
    """A 422 reply with the first validation error. FastAPI's own would repeat the whole body."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))[:100].encode(errors="replace").decode()
    return refusal(422, f"{field}: {first['msg']}")
