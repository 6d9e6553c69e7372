"""The public API. Each command is a function here, under the same name and options."""

from ..index.errors import BankError, DeviceError, InputError, ModelError, UnpromptError
from . import bank, data
from .asking import ask
from .batch import recover
from .discovery import discover
from .examples import demo
from .polishing import Polisher
from .recoverer import Recoverer
from .results import Candidate, Recovery
from .scoring import score

__all__ = [
    "BankError",
    "Candidate",
    "DeviceError",
    "InputError",
    "ModelError",
    "Polisher",
    "Recoverer",
    "Recovery",
    "UnpromptError",
    "ask",
    "bank",
    "data",
    "demo",
    "discover",
    "recover",
    "score",
]
