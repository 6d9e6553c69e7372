"""The `bank` commands."""

from .building import add, build, export, info
from .evolving import evolve
from .packing import pack
from .tuning import tune

__all__ = ["add", "build", "evolve", "export", "info", "pack", "tune"]
