"""What is worked out once for each word. Texts share most of theirs."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

_CACHES = []


def by_word(function: Function) -> Function:
    _CACHES.append(lru_cache(maxsize=1 << 16)(function))
    return cast(Function, _CACHES[-1])


def forget() -> None:
    """So that a benchmark gains nothing from having met its texts."""
    for cache in _CACHES:
        cache.cache_clear()
