"""The public API. Each command is a function here, under the same name and options."""

from ..index.errors import BankError, DeviceError, InputError, ModelError, UnpromptError
from ..rerank.answer import Candidate
from ..rerank.llm.polish import Polisher
from . import bank, data
from .ask import ask
from .audit import audit
from .batch.table import recover
from .compare import compare
from .demo import demo
from .discover import discover
from .recoverer import Recoverer
from .results import Recovery
from .score import score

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
    "audit",
    "bank",
    "compare",
    "data",
    "demo",
    "discover",
    "recover",
    "score",
]
