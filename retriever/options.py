"""What a caller may ask of the pipeline, and what that costs."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..index.errors import refuse_ignored, require_choice, require_range
from ..rerank.foreign import DEFAULT_FALSE_ALARMS
from ..rerank.leaderboard.decode import DEFAULT_EFFORT
from ..rerank.llm.polish import Polisher

Mode = Literal["readable", "leaderboard"]

MAX_TOP, MAX_EFFORT = 20, 100_000
# The pairs that go through a stage together. A larger batch shares more matrix products and scorer
# runs, but each pair holds a quarter of a megabyte of candidates; see `bench speed`.
BATCH = 128
SMALLEST_BATCH = 8
_BATCH_SECONDS = 10  # the work that each worker may lose to an interruption


@dataclass(frozen=True)
class Options:
    mode: Mode = "readable"
    top: int = 5
    effort: int | None = None
    polisher: Polisher | None = None
    false_alarms: float = DEFAULT_FALSE_ALARMS
    expected_score: bool = False  # whether a table of answers gets a column of expected scores

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, get_args(Mode))
        require_range("--top", self.top, 1, MAX_TOP)
        require_range("--effort", self.effort or 0, 0, MAX_EFFORT)
        require_range("--false-alarms", self.false_alarms, 0, 0.5)
        searches = self.mode == "leaderboard"
        refuse_ignored("with --mode leaderboard", searches, effort=self.effort is not None)

    @property
    def calls(self) -> int:
        """The scorer calls that a pair may use."""
        default = DEFAULT_EFFORT if self.effort is None else self.effort
        return default if self.mode == "leaderboard" else 0

    @property
    def pair_seconds(self) -> float:
        """Roughly how long one pair takes on one core."""
        return 0.012 + self.serial_seconds

    @property
    def serial_seconds(self) -> float:
        """The part of `pair_seconds` that is spent outside the pair encoder."""
        return 0.0006 + 0.05 * self.calls + 5 * bool(self.polisher)

    @property
    def batch_size(self) -> int:
        """The pairs in a batch. Slow pairs get fewer, so that progress is shown and saved often."""
        return min(max(int(_BATCH_SECONDS / self.pair_seconds), SMALLEST_BATCH), BATCH)
