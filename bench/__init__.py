"""Benchmarks: `quality`, `speed` and `scale`, as the commands of those names."""

from .quality import quality
from .scale import scale
from .speed import speed

__all__ = ["quality", "scale", "speed"]
