"""The two models that every bank uses. Each loads its weights when it first runs."""

from functools import cached_property, partial
from pathlib import Path

from ...index.bank.text_vectors import PairCache
from ...index.devices import Device
from ...index.encoder.pair_encoder import PairEncoder
from ...index.encoder.status import Embed
from ...index.models.encoders import Encoder
from ...index.models.published import MINI_LM
from ...index.models.scorer import Scorer
from .pretrained import FIT_VERSION


class Models:
    def __init__(self, device: Device) -> None:
        self.device: Device = device
        self.scorer, self.encoder = Scorer(device), PairEncoder(device)

    @cached_property
    def sentence_encoder(self) -> Encoder:
        """MiniLM as published, with which an audit measures how much meaning a rewrite keeps."""
        return Encoder(MINI_LM, "cpu")

    def cached_embed(self, folder: Path) -> Embed:
        """A function like the pair encoder's `embed` that caches its results in `folder`."""
        return partial(PairCache(folder, FIT_VERSION).embeddings, encoder=self.encoder)
