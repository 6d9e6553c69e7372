"""Errors as the API tells them: its remedies name fields, where the library's name options."""

import re
from typing import Any

from fastapi import Request
from fastapi.responses import JSONResponse

from ...index.errors import InputError
from .guard import BUSY, refusal
from .work_queue import Full

_OPTION = re.compile(r"--((?:original|rewritten|id)-column|encoding|groups)\b")


class ColumnError(InputError):
    """It carries the table's columns, for a client to choose from."""

    def __init__(self, message: str, columns: list[str]) -> None:
        super().__init__(message)
        self.columns = columns


def failure(error: Exception) -> tuple[int, dict[str, Any]]:
    if isinstance(error, Full):
        return 503, {"detail": BUSY}
    detail = _OPTION.sub(lambda found: f"`{found[1].replace('-', '_')}`", str(error))
    columns = {"columns": error.columns} if isinstance(error, ColumnError) else {}
    return 400 if isinstance(error, InputError) else 500, {"detail": detail, **columns}


def mendable(request: Request, error: Exception) -> JSONResponse:
    status, body = failure(error)
    return refusal(status, **body)


def invalid(request: Request, error: Any) -> JSONResponse:
    """FastAPI's own reply would repeat the whole body."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))[:100].encode(errors="replace").decode()
    return refusal(422, f"{field}: {first['msg']}")
