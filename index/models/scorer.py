"""The scorer, sentence-t5-base, which defines the score and embeds prompts."""

from .devices import Device
from .encoders import Encoder
from .published import SCORER


class Scorer(Encoder):
    def __init__(self, device: Device = "auto", exact: bool = False) -> None:
        super().__init__(SCORER, device, exact)


def scorer_reads(text: str) -> bool:
    """False for a text outside the Latin script, most of which is unknown tokens to the scorer."""
    letters = [character for character in text if character.isalpha()]
    return sum(character > "\u024f" for character in letters) <= len(letters) / 3
