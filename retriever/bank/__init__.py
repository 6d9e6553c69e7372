"""The `bank` commands, as functions."""

from .build import add, build, remove
from .check import check
from .evolve import evolve
from .export import export
from .info import info
from .pack import pack
from .tune import tune

__all__ = ["add", "build", "check", "evolve", "export", "info", "pack", "remove", "tune"]
