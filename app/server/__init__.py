"""The HTTP API, which also serves the page."""

from .listen import serve

__all__ = ["serve"]
