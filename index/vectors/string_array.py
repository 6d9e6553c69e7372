"""A list of strings in two arrays, so that it can be memory-mapped."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class StringArray:
    data: np.ndarray  # (bytes,): all the strings in UTF-8, end to end
    starts: np.ndarray  # (strings + 1,): each string's offset in `data`, then the total length

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "StringArray":
        data, starts = bytearray(), [0]
        for text in texts:
            data += text.encode()
            starts.append(len(data))
        return cls(np.frombuffer(data, np.uint8), np.array(starts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.take(np.arange(len(self))))

    def take(self, positions: np.ndarray) -> list[str]:
        data = self.data.data
        spans = zip(
            self.starts[positions].tolist(), self.starts[positions + 1].tolist(), strict=True
        )
        return [str(data[start:end], "utf-8") for start, end in spans]

    def __getitem__(self, position: int) -> str:
        return self.data[self.starts[position] : self.starts[position + 1]].tobytes().decode()
