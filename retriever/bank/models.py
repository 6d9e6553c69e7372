"""The two models that every bank uses. Each loads its weights when it first runs."""

from ...index.encoder.pair_encoder import PairEncoder
from ...index.models.devices import Device
from ...index.models.scorer import Scorer


class Models:
    def __init__(self, device: Device) -> None:
        self.device: Device = device
        self.scorer, self.encoder = Scorer(device), PairEncoder(device)
