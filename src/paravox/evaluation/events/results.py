"""The schema of an events evaluation's `results.json`. Shares are fractions, and NaN is null."""

from dataclasses import dataclass, field

from paravox.evaluation.results import FORMAT, AuditIssue, SystemRun
from paravox.metrics import Estimate
from paravox.systems.detector import Detection


@dataclass(frozen=True)
class TradeOff:
    """What one threshold, in all folds, would have given."""

    threshold: float
    scores: dict[str, float]


@dataclass(frozen=True)
class EventScoreboard:
    name: str  # "cross-validation", "devel", "test", or that of a corpus or test set.
    folds: list[str]
    recordings: int
    people: int  # Who speak in them.
    scores: dict[str, Estimate]  # By the names in `metrics.events.METRICS`.
    by_class: dict[str, dict[str, Estimate]]  # Empty for one class.
    counts: dict[str, float]  # The fields of `metrics.events.Counts`.
    speakers: dict[str, list[float]]  # The same of each speaker, or of each recording if unknown.
    trade_off: list[TradeOff]


@dataclass(frozen=True)
class EventResults:
    label: str
    classes: list[str]  # Without the background.
    source: str
    protocol: str
    headline: str
    scoreboards: list[EventScoreboard]
    systems: list[SystemRun]  # Those that score windows.
    detections: dict[str, Detection]  # By fold.
    notes: list[str]
    audit: list[AuditIssue]
    seed: int
    versions: dict[str, str] = field(default_factory=dict)
    command: str = ""
    task: str = "events"
    format: int = FORMAT

    @property
    def primary(self) -> EventScoreboard:
        """The scoreboard that gives the answer."""
        return self.scoreboards[-1]
