"""An extractive reader, which finds the span of a text that answers a question."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from tokenizers import Encoding, Tokenizer

from ..devices import Device
from ..text.windows import windows
from ..vectors.arithmetic import log_softmax
from .download import prepare
from .runtime import Runtime

WINDOW_TOKENS, SHARED_TOKENS = 512, 30
QUESTION_TOKENS = 64
_ANSWER_TOKENS = 30


@dataclass(frozen=True)
class Extract:
    start: int  # a character offset in the window
    end: int
    probability: float  # that the window holds an answer, and that the answer touches this span


class Reader:
    def __init__(self, name: str, device: Device) -> None:
        model = prepare(name, "reader")
        # In int8 its probabilities stray by up to a half, and differently on each kind of CPU.
        self._runtime = Runtime(model, device, exact=True)
        self._tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def windows(self, text: str, question: str) -> Iterator[tuple[int, int]]:
        """The offsets of overlapping stretches that each fit the model beside the question."""
        room = WINDOW_TOKENS - len(self._tokenizer.encode(question, "x")) - 4
        offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets
        for first, last in windows(len(offsets), room, SHARED_TOKENS):
            if window := offsets[first:last]:
                yield window[0][0], window[-1][1]

    def read(self, question: str, window: str, lead: str = "") -> Extract:
        """Find the likeliest answer in `window`. `lead` is read before it, but holds no answer."""
        encoding: Encoding = self._tokenizer.encode(question, lead + window)
        offsets = np.array(encoding.offsets[:WINDOW_TOKENS]) - len(lead)
        ids = np.array([encoding.ids[:WINDOW_TOKENS]])
        logits = self._runtime.run(ids, np.ones_like(ids))[0]
        inside = np.array([part == 1 for part in encoding.sequence_ids[:WINDOW_TOKENS]])
        inside &= offsets[:, 0] >= 0
        allowed = inside.copy()
        allowed[0] = True  # the first token stands for "no answer"
        starts, ends = (log_softmax(np.where(allowed, side, -1e4)) for side in logits.T)
        spans = np.where(inside[:, None] & inside, starts[:, None] + ends, -np.inf)
        length = np.arange(len(inside)) - np.arange(len(inside))[:, None]
        spans[(length < 0) | (length >= _ANSWER_TOKENS)] = -np.inf
        first, last = np.unravel_index(spans.argmax(), spans.shape)
        # "Friday" and "on Friday" are one answer, so their probabilities add up.
        touching = np.exp(spans[: last + 1, first:]).sum()
        whole = np.exp(spans).sum() + np.exp(starts[0] + ends[0])
        return Extract(int(offsets[first, 0]), int(offsets[last, 1]), float(touching / whole))
