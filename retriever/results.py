"""What a recovery returns."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..rerank.evidence import Evidence, KnownPair, changed_spans, measured_changes


@dataclass(frozen=True)
class Candidate:
    prompt: str
    confidence: float


@dataclass(frozen=True)
class Recovery:
    prompt: str
    confidence: float  # the expected score, from 0 to 1; 0 for a pair that shows nothing
    confidence_in_words: str
    note: str
    candidates: list[Candidate]  # the readable answer, then others that differ in meaning
    _texts: tuple[str, str] = field(repr=False, default=("", ""))
    _neighbours: list[KnownPair] = field(repr=False, default_factory=list)

    @cached_property
    def evidence(self) -> Evidence:
        """Worked out when first asked for, since a table of answers has no use for it."""
        texts = self._texts
        return Evidence(changed_spans(*texts), measured_changes(*texts), self._neighbours)

    def to_dict(self) -> dict[str, Any]:
        return {
            "prompt": self.prompt,
            "confidence": self.confidence,
            "confidence_in_words": self.confidence_in_words,
            "note": self.note,
            "candidates": [asdict(candidate) for candidate in self.candidates],
            "evidence": asdict(self.evidence),
        }
