"""Embed texts with any sentence-transformers model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ..devices import Device, gpu_for
from ..progress import task
from ..text.windows import windows
from ..vectors.arithmetic import unit
from .download import Model, prepare
from .runtime import Runtime

_WINDOW_OVERLAP = 30  # tokens
_CHUNK = 256  # the number of texts that are encoded between two reports of progress


class LazyModel:
    """A model that runs in int8 on a CPU unless `exact`, and loads its weights on first use."""

    def __init__(self, model: Model, vocabulary: Path, device: Device, exact: bool) -> None:
        """`vocabulary` is the folder that holds the model's tokenizer.json."""
        self.model, self.vocabulary, self._exact = model, vocabulary, exact
        self._device: Device = device
        if device == "cuda":
            self.runtime  # noqa: B018 - fail now, not in the middle of a job

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self.model, self._device, self._exact)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self.vocabulary / "tokenizer.json"))


class Encoder(LazyModel):
    """A sentence-transformers model, which gives unit vectors."""

    def __init__(self, name: str, device: Device = "auto", exact: bool = False) -> None:
        gpu_for(device)
        model = prepare(name)
        super().__init__(model, model.folder, device, exact)

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text).ids

    def count_tokens(self, texts: list[str]) -> list[int]:
        return list(map(len, self.tokenizer.encode_batch_fast(texts)))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Embed the texts as unit vectors, of shape (texts, width).

        A long text is truncated after its end token is added, and so loses it, as in Kaggle's
        scorer.
        """
        return self._run([self.tokens(text)[: self.model.max_tokens] for text in texts])

    def is_blind_to(self, text: str) -> bool:
        """Whether the tokenizer turns any word of the text into its unknown token."""
        encoding = self.tokenizer.encode(text)
        spans = zip(encoding.tokens, encoding.offsets, strict=True)
        return any(token in ("[UNK]", "<unk>") and text[a:b].isalpha() for token, (a, b) in spans)

    def encode_whole(self, text: str) -> np.ndarray:
        """Embed a text of any length as the mean over overlapping windows: (width,)."""
        encoding = self.tokenizer.encode(text)
        ids, inside = encoding.ids, np.flatnonzero([part == 0 for part in encoding.sequence_ids])
        start, end = (inside[0], inside[-1] + 1) if len(inside) else (0, 0)
        bounds = windows(end - start, self.model.max_tokens - 2, _WINDOW_OVERLAP)
        # Each window gets the special tokens that stand around the text.
        rows = [ids[:start] + ids[start:end][first:last] + ids[end:] for first, last in bounds]
        return unit(self._run(rows).mean(axis=0))

    def _run(self, rows: list[list[int]]) -> np.ndarray:
        vectors: dict[int, np.ndarray] = {}
        for batch in self.runtime.batches(list(map(len, rows))):
            ids = np.zeros((len(batch), len(rows[batch[-1]])), np.int64)
            mask = np.zeros_like(ids)
            for position, row in enumerate(batch):
                ids[position, : len(rows[row])] = rows[row]
                mask[position, : len(rows[row])] = 1
            vectors.update(zip(batch, self.runtime.run(ids, mask), strict=True))
        return unit(np.array([vectors[row] for row in range(len(rows))], np.float32))


def encode_distinct(
    texts: Iterable[str], encode: Callable[[list[str]], np.ndarray], label: str
) -> Iterator[dict[str, np.ndarray]]:
    """Yield each distinct text's vector, in chunks of texts of like length, and report progress."""
    ordered = sorted(set(texts), key=lambda text: (len(text), text))
    with task(label, sum(map(len, ordered))) as advance:
        for start in range(0, len(ordered), _CHUNK):
            chunk = ordered[start : start + _CHUNK]
            yield dict(zip(chunk, encode(chunk), strict=True))
            advance(sum(map(len, chunk)))
