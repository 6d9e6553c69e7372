"""Benchmarks: `quality`, `speed` and `scale`, as the commands of those names."""

from .ablation import quality
from .growth import scale
from .timing import speed

__all__ = ["quality", "scale", "speed"]
