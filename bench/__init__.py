"""The functions behind the `bench` commands: `quality`, `many`, `speed`, `scale` and `devices`."""

from .devices import devices
from .many import many
from .quality import quality
from .scale import scale
from .speed import speed

__all__ = ["devices", "many", "quality", "scale", "speed"]
