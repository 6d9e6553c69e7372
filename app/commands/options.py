"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Argument, Option

Device = Annotated[
    Literal["auto", "cpu", "cuda"], Option(help="cpu, cuda, or auto: CUDA wherever it works.")
]
Mode = Annotated[
    Literal["readable", "leaderboard"],
    Option(help="readable: a prompt that a person could type. leaderboard: the best score."),
]
Banks = Annotated[
    list[str] | None,
    Option(metavar="DIR", help="A bank's folder, or `starter` (the default). Repeat to ensemble."),
]
Out = Annotated[
    str | None,
    Option("--out", "-o", metavar="FILE", help="Where to write; its extension sets the format."),
]
TABLES = "Tables or folders of them, or two folders of documents; - is standard input."
Table = Annotated[list[str], Argument(help=TABLES)]
Report = Annotated[
    str | None, Option(metavar="FILE.html", help="Write a page with plots and marked examples.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Model = Annotated[str, Option(help="A GGUF: a file, OWNER/REPO/FILE on Hugging Face, or phi-2.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Download gigabytes without asking.")]
Seed = Annotated[int, Option(help="Seeds every random choice.")]

_READING = {
    "original_column": "The column of original texts; a.b is the field b of the column a.",
    "rewritten_column": "The column of rewrites.",
    "prompt_column": "The column of prompts.",
    "id_column": "The column of ids.",
    "encoding": "A text file's encoding, if it is not UTF-8.",
    "sheet": "The sheet of a workbook, if it has several tables.",
    "no_header": "The first row is data. The columns are then column_1, column_2 and so on.",
    "raw": "Neither write nor undo the apostrophe that keeps a CSV cell from being a formula.",
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of every table reader, as its `**reading`."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for name, text in _READING.items():
        kind, default = (bool, False) if name in ("raw", "no_header") else (str | None, None)
        option = Option("--" + name.replace("_", "-"), help=text, rich_help_panel="Tables")
        annotation = Annotated[kind, option]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=default, annotation=annotation))

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        command(**arguments)

    wrapper.__dict__["__signature__"] = signature.replace(parameters=parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def comma_list(options: list[str] | None) -> list[str]:
    """All the values of an option that may be repeated, or hold several separated by commas."""
    return [name.strip() for names in options or [] for name in names.split(",")]


def bank_folder(name: str | None) -> str | None:
    """The bank's folder, or None for `starter`. A folder of that name is given as `./starter`."""
    return None if name == "starter" else name


def bank_folders(names: list[str] | None) -> list[str | None]:
    return [bank_folder(name) for name in names or ["starter"]]
