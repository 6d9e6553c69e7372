"""Caches of results by word, which pay off because texts share most of their words."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar, cast
from weakref import WeakSet

Function = TypeVar("Function", bound=Callable[..., object])
Value = TypeVar("Value")

_MOST_WORDS = 1 << 17
_LONGEST = 40  # characters; a longer word is unlikely to recur, so it is not cached

_CACHES = []
_TABLES: WeakSet["WordTable"] = WeakSet()


def by_word(function: Function) -> Function:
    """Cache a function of one or two words."""
    _CACHES.append(lru_cache(maxsize=_MOST_WORDS // 2)(function))
    return cast(Function, _CACHES[-1])


class WordTable(Generic[Value]):
    """A cache for a function that takes many words at once and returns a value for each."""

    def __init__(self, compute: Callable[[list[str]], Sequence[Value]]) -> None:
        self._compute = compute
        self.known: dict[str, Value] = {}
        _TABLES.add(self)

    def look_up(self, words: Sequence[str]) -> list[Value]:
        values = list(map(self.known.get, words))
        if new := list({w: 0 for w, value in zip(words, values, strict=True) if value is None}):
            computed = dict(zip(new, self._compute(new), strict=True))
            values = list(map(computed.get, words, values))
            if len(self.known) > _MOST_WORDS:
                self.known = {}
            self.known.update(item for item in computed.items() if len(item[0]) <= _LONGEST)
        return cast(list[Value], values)


def forget() -> None:
    """Empty the caches, so that a benchmark gains nothing from having seen its texts before."""
    for cache in _CACHES:
        cache.cache_clear()
    for table in _TABLES:
        table.known = {}
