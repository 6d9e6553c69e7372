"""What `audit`, `compare` and `discover` return."""

from dataclasses import dataclass

import polars as pl

from ..markup import fragment

Example = tuple[str, str, str]  # an id, an original and its rewrite


class _InNotebook:
    def _repr_html_(self) -> str:
        """Show the result in a notebook as its report would."""
        from .report import sections

        return fragment(sections(self))


@dataclass(frozen=True)
class Part:
    """One thing that an instruction asks for, or that is only true of its pairs."""

    text: str
    shown: int  # the number of pairs that show it
    of: int  # the number of pairs that could show it
    confidence: float  # the probability that it was asked for
    example: Example | None
    ids: list[str]  # the ids of the first thousand pairs that show it


@dataclass(frozen=True)
class Degree:
    """How far the rewrites depart from their originals, as measured."""

    text: str  # the measures below, as a sentence
    wording_changed: float  # the median share of the words that are not kept in their order
    length_ratio: float  # the median of a rewrite's characters over its original's
    meaning: str  # "kept", "partly kept", "changed" or "reversed"; empty outside English
    names_kept: float | None  # the share of the originals' names kept; None if there are hardly any
    numbers_kept: float | None


@dataclass(frozen=True)
class Audit(_InNotebook):
    prompt: str  # the instruction; empty if no pair shows anything
    instruction: str  # the same as `prompt`
    confidence: float  # the probability that the whole instruction is usable
    pairs: int  # the number of pairs that were counted, without those left out
    parts: list[Part]
    also_observed: list[Part]  # true of the pairs, but probably not asked for
    degree: Degree | None
    misfits: list[str]  # the ids of the pairs that fail most of the parts
    left_out: dict[str, str]  # by id: why a pair shows nothing
    mixed: bool  # whether the pairs look like more than one instruction
    length_ratios: list[float]  # the deciles of a rewrite's length over its original's


@dataclass(frozen=True)
class Difference:
    text: str
    size: float  # in standard deviations
    p_value: float  # adjusted for the number of measures that were tested


@dataclass(frozen=True)
class Comparison(_InNotebook):
    differ: bool  # whether the p-value is under 0.05
    p_value: float  # the chance of so large a difference if one instruction made both sets
    names: list[str]  # one for each of the two sets, as in `instructions` and `audits`
    instructions: list[str]
    audits: list[Audit]
    differences: list[Difference]  # largest first
    paired: int  # the number of originals in both sets, whose rewrites were compared pairwise
    other_topics: bool  # whether the originals differ in kind, so only large differences count

    @property
    def verdict(self) -> str:
        """The result in a sentence or two."""
        p_value = f"p = {self.p_value:.3f}" if self.p_value >= 0.001 else "p < 0.001"
        said = "were rewritten differently" if self.differ else "show no clear difference"
        notes = [
            f"The two sets {said} ({p_value}).",
            f"Originals that both have were compared pairwise: {self.paired:,}."
            * bool(self.paired),
            "Their originals differ in kind, so small differences do not count."
            * self.other_topics,
        ]
        return " ".join(filter(None, notes))


@dataclass(frozen=True)
class Period(Audit):
    """The audit of a stretch of a log."""

    first_id: str
    last_id: str
    start: str  # the first row's value in the column that orders the log
    end: str
    rows: int
    p_value: float | None  # the p-value of the change that began it; None for the first period
    differences: list[Difference]  # how it differs from the period before


@dataclass(frozen=True)
class Timeline(_InNotebook):
    periods: list[Period]
    # For a plot, at most 200 stretches of rows in order: the share of the wording that changed,
    # and the length ratio.
    curve: list[tuple[float, float]]


@dataclass(frozen=True)
class PromptGroup:
    prompt: str
    confidence: float
    rows: int
    share: float
    examples: list[Example]  # the most typical rows
    parts: list[Part]  # counted on a sample of the rows
    alternatives: list[str]  # other names that it could have
    apart: str  # what sets it apart from the other groups
    mixed: bool  # whether it looks like more than one prompt
    halves: list[str]  # the two prompts that it may hold, if two groups fit it nearly as well
    length_ratios: list[float]  # the deciles of a rewrite's length over its original's
    words_kept: float  # the median share of the words that are kept in their order


@dataclass(frozen=True)
class Discovery(_InNotebook):
    groups: list[PromptGroup]  # largest first
    unexplained: int
    # A row for each input row. The columns are id, group (from 1; null if unexplained),
    # rewrite_prompt, note, confidence and any kept columns.
    assignments: pl.DataFrame

    @property
    def note(self) -> str:
        """A warning if one more group would fit nearly as well, and otherwise ""."""
        doubtful = [str(number) for number, group in enumerate(self.groups, 1) if group.halves]
        if not doubtful:
            return ""
        which = f"group {doubtful[0]}" if len(doubtful) == 1 else f"groups {', '.join(doubtful)}"
        return f"{len(self.groups) + 1} groups fit nearly as well: {which} may hold two prompts."
