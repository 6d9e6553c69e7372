"""A bank that is ready to answer."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...index import starter
from ...index.bank import derived
from ...index.bank.source import Bank, Settings, is_bank
from ...index.devices import Device
from ...index.models.encoders import Encoder
from ...index.models.scorer import Scorer
from ...rerank.candidates import Candidates
from ...rerank.leaderboard.decode import Decoder
from .fit import Fitted
from .locations import derived_folders, fingerprint, secret_for
from .training_set import MANY_PROMPTS

STARTER_SETTINGS = Settings(starter="answer")


@dataclass(frozen=True)
class OpenBank:
    bank: Bank | None  # None for the starter bank
    folder: Path  # the derived part's folder, which is named by its fingerprint
    fitted: Fitted
    scorer: Scorer
    text_encoder: Encoder | None  # from `--encoder`

    @classmethod
    def load(cls, bank: Bank | None, scorer: Scorer, device: Device) -> "OpenBank | None":
        """Load a bank's derived part, or return None if that is missing, outdated or damaged."""
        if bank:
            bank.check()
        encoder = text_encoder(bank, device)
        name = fingerprint(bank, encoder)
        for parent in derived_folders(bank):
            if fitted := derived.load(parent / name, Fitted, secret_for(bank, parent)):
                return cls(bank, parent / name, fitted, scorer, encoder)
        return None

    @property
    def is_current(self) -> bool:
        """Whether the bank on disk is still the one that was opened."""
        return not self.bank or (
            is_bank(self.bank.folder) and Bank.open(self.bank.folder) == self.bank
        )

    @property
    def settings(self) -> Settings:
        return self.bank.settings if self.bank else STARTER_SETTINGS

    @property
    def tuned(self) -> dict[str, Any]:
        """The bank's results from `bank tune`, with the starter bank's for whatever it lacks."""
        shipped = json.loads((starter.FOLDER / "tuned.json").read_text("utf-8"))
        return shipped | (self.bank.tuned if self.bank else {})

    def decoder(self, is_open: bool, table: Candidates, vectors: np.ndarray) -> Decoder:
        fitted, tuned = self.fitted, self.tuned
        # A few one-off prompts seldom come near a new one, so such a bank's answers end with the
        # mean prompt, which pulls them toward the mean more strongly than the carrier does.
        sparse = fitted.fusion.novelty > 0.5 and len(fitted.prompts) < MANY_PROMPTS and not is_open
        toward = tuned.get("toward")
        return Decoder(
            scorer=self.scorer,
            effects=fitted.effects,
            table=table,
            vectors=vectors,
            carrier=tuned["mean_prompt" if sparse else "carrier"],
            mean_prompt=tuned["mean_prompt"],
            shift=np.float32(toward) - fitted.prompts.mean if toward else None,
        )


def text_encoder(bank: Bank | None, device: Device) -> Encoder | None:
    return Encoder(bank.settings.encoder, device) if bank and bank.settings.encoder else None
