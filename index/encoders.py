"""Texts to vectors: any sentence-transformers model, the scorer, and the scorer's static form."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from .devices import Device, try_cuda
from .exact import unit
from .models import SCORER, fetch
from .runtime import Runtime

_WINDOW_OVERLAP = 30
_UNKNOWN = 2  # the scorer's id for a character that it lacks


class Encoder:
    """A model's unit vectors: int8 on a CPU unless `exact`. The weights load on first use."""

    def __init__(self, name: str, device: Device = "auto", exact: bool = False) -> None:
        try_cuda(device)
        self.model = fetch(name)
        self._device: Device = device
        self._exact = exact
        if device == "cuda":
            self.runtime  # noqa: B018 - fail now, not in the middle of a job

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self.model, self._device, self._exact)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self.model.folder / "tokenizer.json"))

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text).ids

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's end token goes on before the cut, as in Kaggle's scorer."""
        return self._run([self.tokens(text)[: self.model.max_tokens] for text in texts])

    def is_blind_to(self, text: str) -> bool:
        """Whether the model meets a word of the text as an unknown token."""
        encoding = self.tokenizer.encode(text)
        spans = zip(encoding.tokens, encoding.offsets, strict=True)
        return any(token in ("[UNK]", "<unk>") and text[a:b].isalpha() for token, (a, b) in spans)

    def encode_whole(self, text: str) -> np.ndarray:
        """The mean over overlapping windows, so that no part of a long text is cut off."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self.model.max_tokens - 2, stride=_WINDOW_OVERLAP)
        windows = [self.tokenizer.post_process(encoding)]
        windows += windows[0].overflowing
        return unit(self._run([window.ids for window in windows]).mean(axis=0))

    def _run(self, rows: list[list[int]]) -> np.ndarray:
        vectors: dict[int, np.ndarray] = {}
        for batch in self._batches(rows):
            ids = np.zeros((len(batch), len(rows[batch[-1]])), np.int64)
            mask = np.zeros_like(ids)
            for place, row in enumerate(batch):
                ids[place, : len(rows[row])] = rows[row]
                mask[place, : len(rows[row])] = 1
            vectors.update(zip(batch, self.runtime(ids, mask), strict=True))
        return unit(np.array([vectors[row] for row in range(len(rows))], np.float32))

    def _batches(self, rows: list[list[int]]) -> Iterator[list[int]]:
        """Bucket by length. Padding is nearly free on a GPU, and pure loss on a CPU."""
        slack = 16 if self.runtime.on_gpu else 0
        batch: list[int] = []
        for row in sorted(range(len(rows)), key=lambda row: len(rows[row])):
            length = len(rows[row])
            full = length * (len(batch) + 1) > self.runtime.batch_tokens
            if batch and (full or length > len(rows[batch[0]]) + slack):
                yield batch
                batch = []
            batch.append(row)
        if batch:
            yield batch


class Scorer(Encoder):
    """sentence-t5-base, which defines the score. Its token table is the default pair encoder."""

    def __init__(self, device: Device = "auto", exact: bool = False) -> None:
        super().__init__(SCORER, device, exact)
        self._table = np.asarray(np.load(self.model.folder / "tokens.npy", mmap_mode="r"))
        self._word_vector = lru_cache(maxsize=1 << 15)(self._look_up)

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Static vectors: a table look-up, with no model run."""
        vectors = np.array([self._word_vector(word) for word in words], np.float32)
        return vectors.reshape(len(words), self._table.shape[1])

    def forget(self) -> None:
        """Empty the cache of word vectors."""
        self._word_vector.cache_clear()

    @cached_property
    def _splitter(self) -> Any:
        return self.tokenizer.model

    def _look_up(self, word: str) -> np.ndarray:
        if word.isascii():  # needs no normalizing, which takes most of the tokenizer's time
            pieces = [token.id for token in self._splitter.tokenize(f"▁{word[:40]}")]
        else:
            pieces = self.tokenizer.encode(word[:40], add_special_tokens=False).ids
        if _UNKNOWN in pieces:
            return np.zeros(self._table.shape[1], np.float32)
        vector = self._table[pieces[0]] if len(pieces) == 1 else self._table[pieces].sum(axis=0)
        return vector / (math.sqrt(vector @ vector) + 1e-12)


def scorer_reads(text: str) -> bool:
    """False for a text outside the Latin script, most of which is unknown tokens to the scorer."""
    letters = [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= len(letters) / 3
