"""Benchmarks: `quality`, `speed`, `scale` and `devices`, as the commands of those names."""

from .devices import devices
from .quality import quality
from .scale import scale
from .speed import speed

__all__ = ["devices", "quality", "scale", "speed"]
