"""Benchmarks: `quality`, `speed` and `scale`, as the commands of those names."""

from .ablation import quality
from .timing import speed

__all__ = ["quality", "speed"]
