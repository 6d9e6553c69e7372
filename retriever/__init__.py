"""The public API. Each command is a function here, under the same name and options."""

from ..index.errors import BankError, DeviceError, InputError, ModelError, UnpromptError
from ..rerank.answer import Candidate
from ..rerank.llm.polish import Polisher
from . import bank, data
from .audits.ask import ask
from .audits.audit import audit
from .audits.compare import compare
from .audits.discover import discover
from .audits.findings import Audit, Comparison, Discovery, Timeline
from .batch.table import recover
from .demo import demo
from .recoverer import Recoverer
from .results import Recovery
from .score import score

__all__ = [
    "Audit",
    "BankError",
    "Candidate",
    "Comparison",
    "DeviceError",
    "Discovery",
    "InputError",
    "ModelError",
    "Polisher",
    "Recoverer",
    "Recovery",
    "Timeline",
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
