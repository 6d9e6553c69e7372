"""The `bank` commands, and the fitting and opening of a bank."""

from .build import add, build
from .evolve import evolve
from .export import export
from .info import info
from .pack import pack
from .tune import tune

__all__ = ["add", "build", "evolve", "export", "info", "pack", "tune"]
