"""Errors that a user can mend. Each message is one line: the cause, then the remedy."""

import sys
from pathlib import Path


class UnpromptError(Exception):
    """The base of every error that unprompt raises on purpose."""


class InputError(UnpromptError, ValueError):
    """A table, text or option cannot be used."""


class BankError(UnpromptError):
    """A bank is missing, damaged, too new, or in the way."""


class ModelError(UnpromptError):
    """A model cannot be fetched or run."""


class MissingExtra(ModelError):
    """An optional part of the installation is needed."""


class DeviceError(UnpromptError):
    """The device that was asked for does not work."""


def install_command(extra: str) -> str:
    """The shell command that installs an extra. pip fetches only what the extra adds."""
    # scripts/setup leaves this file. In its environment, pip would add GPU builds beside CPU ones.
    if Path(sys.prefix, "installed").exists():
        return f"{Path(sys.prefix).parent}/scripts/setup {extra}"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{python} -m pip install "unprompt[{extra}]"'


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote inside one of ours."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Use one of: {', '.join(choices)}.")


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}. Give a value from {low:,} to {high:,}.")


def refuse_ignored(when: str, holds: bool, **given: object) -> None:
    """Raise if an option in `given` is set but would be ignored, so the user hears of the mistake.

    `holds` is the condition under which the options work, and `when` words it: "with --by".
    """
    for name, value in given.items():
        if value and not holds:
            option = name.replace("_", "-")
            raise InputError(f"--{option} works only {when}. Leave it out.")
