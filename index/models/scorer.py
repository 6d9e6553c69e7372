"""The scorer, sentence-t5-base, which defines the score and embeds prompts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..devices import Device
from .encoders import Encoder
from .published import SCORER
from .vector_cache import cached_vectors


class Scorer(Encoder):
    def __init__(self, device: Device = "auto", exact: bool = False) -> None:
        super().__init__(SCORER, device, exact)

    def encode_cached(self, prompts: Sequence[str], cache: Path) -> np.ndarray:
        """Embed the prompts, keeping their vectors in the folder `cache`: (prompts, 768)."""
        file = cache / f"vectors-{self.model.short_digest}.sqlite"
        return cached_vectors(file, prompts, self.encode, "Embedding prompts").reshape(-1, 768)


def scorer_reads(text: str) -> bool:
    """Whether a text is mainly in the Latin script. The scorer knows few tokens of any other."""
    letters = [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= len(letters) / 3
