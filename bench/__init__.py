"""The functions behind the `bench` commands: `quality`, `speed`, `scale` and `devices`."""

from .devices import devices
from .quality import quality
from .scale import scale
from .speed import speed

__all__ = ["devices", "quality", "scale", "speed"]
