"""The public API. Each command is a function here, under the same name and options."""

from ..index.errors import BankError, DeviceError, InputError, ModelError, UnpromptError
from . import bank
from .batch import recover
from .examples import demo
from .recoverer import Recoverer
from .results import Candidate, Recovery
from .scoring import score

__all__ = [
    "BankError",
    "Candidate",
    "DeviceError",
    "InputError",
    "ModelError",
    "Recoverer",
    "Recovery",
    "UnpromptError",
    "bank",
    "demo",
    "recover",
    "score",
]
