"""The schema of `results.json`: everything that an evaluation found. The report only draws it.

Scores are fractions (0.8, not 80 %). NaN stands for "undefined", and is null in JSON.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from paravox.corpus.curation import Curation
from paravox.metrics import Calibration, Estimate
from paravox.metrics.decisions import Decisions

FORMAT = 1
DEMOGRAPHICS, SHORTCUT = "demographics", "shortcut"
BASELINES = DEMOGRAPHICS, SHORTCUT  # Rows that hear no voice.
CROSS_CORPUS = "cross-corpus"

Setting = bool | int | float | str


@dataclass(frozen=True)
class AuditIssue:
    """One result of the corpus audit.

    Attributes:
        severity: A "fault" stops an evaluation, and a "caution" does not.
        kind: Such as "duplicates" or "few speakers".
        message: Whole sentences: what was found, why it matters, what to do.
        clips: Every clip concerned, with its detail.
    """

    severity: Literal["fault", "caution"]
    kind: str
    message: str
    clips: list[str] = field(default_factory=list)

    def text(self, most: int | None = None) -> str:
        """Return the issue as a terminal shows it.

        Args:
            most: How many of its clips to list. Default: all.
        """
        lines = [f"{self.severity.capitalize()}: {self.message}", *self.clips[:most]]
        if most is not None and len(self.clips) > most:
            lines.append(f"and {len(self.clips) - most:,} more")
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Subgroup:
    """The score of one speaker, or of one value of the `--by` column."""

    name: str
    clips: int
    speakers: int
    score: Estimate  # Over the classes that it has. One speaker's interval says nothing.


@dataclass(frozen=True)
class Row:
    """One system on one scoreboard."""

    system: str
    score: Estimate
    behind_headline: Estimate | None  # The headline's score less this one, paired by speaker.
    recalls: list[float]  # By class; empty for ratings.
    confusion: list[list[int]]  # Rows are the truth; empty for ratings.
    # Accuracy, and sensitivity, specificity and AUC with a positive class; RMSE, r for ratings.
    others: dict[str, Estimate]
    calibration: Calibration | None
    speakers: list[Subgroup]  # Empty if the speakers are unknown.
    by: list[Subgroup]
    decisions: Decisions | None = None  # Of the headline, on clips.

    def mistakes(self) -> list[tuple[int, int, int, float]]:
        """Return (true class, predicted class, count, share of the true class), largest first."""
        found = [
            (true, predicted, count, count / sum(counts))
            for true, counts in enumerate(self.confusion)
            for predicted, count in enumerate(counts)
            if count and predicted != true
        ]
        return sorted(found, key=lambda mistake: -mistake[3])

    def weakest_speakers(self) -> list[Subgroup]:
        """Return the lowest scores first and, of equal ones, those that rest on the most clips."""
        scored = (one for one in self.speakers if math.isfinite(one.score.value))
        return sorted(scored, key=lambda one: (one.score.value, -one.clips))


@dataclass(frozen=True)
class Scoreboard:
    """Every system, `shortcut` last, on one set of held-out clips."""

    name: str  # "cross-validation", "devel" or "test"; for prediction files also "train" or "all".
    folds: list[str]  # The `fold` values of its predictions.
    optimistic: str | None  # Why its scores are too high, as a sentence, if they are.
    unit: Literal["clip", "speaker", "step"]
    intervals_over: Literal["speakers", "clips"]  # Clips, where the speakers are unknown.
    clips: int
    speakers: int | None
    chance: float
    rows: list[Row]
    rmse_of_mean: float | None = None  # For ratings: of always guessing their mean.
    averaged: bool = False  # Its scores are the means of its parts' scores. All else is pooled.
    part_of: str | None = None  # For one corpus or test set: the scoreboard that holds them all.

    def row(self, system: str) -> Row | None:
        return next((row for row in self.rows if row.system == system), None)


@dataclass(frozen=True)
class Trial:
    """How one choice of C, epoch or the like did on the speakers held out to choose it."""

    choice: dict[str, Setting]
    score: float


@dataclass(frozen=True)
class FoldRun:
    fold: str
    choice: dict[str, Setting]  # For `fusion`, each member's weight.
    temperature: float
    trials: list[Trial]
    training_loss: list[float]  # By epoch, while choosing; empty but for networks.


@dataclass(frozen=True)
class SystemRun:
    name: str
    description: str  # A phrase, such as "a linear SVM on 6,373 ComParE 2016 functionals".
    source: str
    settings: dict[str, Setting | list[Setting]]
    notes: list[str]  # Sentences: how much audio was cut, which solver stood in.
    folds: list[FoldRun]
    equal_priors: bool | None = None  # Of its probabilities. None for ratings, and if unknown.
    original_rate: bool = False  # Whether it reads that, and not 16 kHz.


@dataclass(frozen=True)
class Importance:
    """What a sparse probe on a system's features loses when one kind is held at its mean."""

    system: str
    loss: dict[str, Estimate]


@dataclass(frozen=True)
class StressRow:
    """The primary scoreboard's clips after one change."""

    change: str
    description: str
    met_in_training: bool  # Whether the headline learnt from copies with this kind of change.
    scores: dict[str, Estimate]  # By system.
    differences: dict[str, Estimate]  # From the score as recorded, paired by speaker.
    calibration: Calibration | None  # The headline's.


@dataclass(frozen=True)
class Stress:
    as_recorded: dict[str, Estimate]  # By system, from the fits that the changed clips meet.
    changes: list[StressRow]


@dataclass(frozen=True)
class RepeatedRow:
    system: str
    scores: list[float]  # By seed.
    deviation: float  # Their standard deviation: what another seed changes.
    mean: Estimate  # Its interval is over speakers, who count once however many the repeats.
    behind_headline: Estimate | None  # Of the means, paired by speaker.


@dataclass(frozen=True)
class Repeats:
    """The primary scoreboard under several seeds. All else in the results is of the first."""

    seeds: list[int]
    folds_differ: bool  # If not, the seeds changed only tuning and training.
    rows: list[RepeatedRow]

    def row(self, system: str) -> RepeatedRow:
        return next(row for row in self.rows if row.system == system)


@dataclass(frozen=True)
class CurvePoint:
    """The primary scoreboard's clips, predicted from some of each fold's training speakers."""

    speakers: float  # Learnt from, as a mean over fits. Recordings, if the speakers are unknown.
    clips: float
    scores: dict[str, Estimate]  # By system.
    gain: Estimate | None  # The headline's, from here to all speakers, paired. None at the end.


@dataclass(frozen=True)
class Measure:
    name: str  # It ends in its unit.
    shift: float  # The mean change of a held-out score when it is held at its mean.
    quartiles: list[list[float]]  # For each group of clips: the lower, the median, the upper.


@dataclass(frozen=True)
class DecisiveMeasures:
    system: str
    groups: list[str]  # The classes, or the ratings below and above their mean.
    measures: list[Measure]  # The largest shift first.


@dataclass(frozen=True)
class HeardClip:
    """A held-out clip, and what the headline made of it."""

    number: int  # Among the evaluated clips.
    file: str
    start: float
    end: float | None
    channel: int | None
    speaker: str | None
    truth: str | float  # A class or a rating.
    prediction: str | float
    truth_score: float | None = None
    prediction_score: float | None = None


@dataclass(frozen=True)
class Listening:
    mistakes: list[HeardClip]  # The most confident of each class.
    typical: list[HeardClip]
    suspects: list[HeardClip] | None = None  # None if the headline does not beat chance.


@dataclass(frozen=True)
class Subset:
    """The fusion of some systems. The best of these is optimistic."""

    systems: list[str]
    score: Estimate


@dataclass(frozen=True)
class CorpusSummary:
    source: str
    clips: int
    speakers: int | None
    seconds: float | None  # None if no audio was read.
    class_clips: list[int]
    unit: Literal["clip", "step"] = "clip"  # What `clips` counts.


@dataclass(frozen=True)
class EvaluationResults:
    label: str
    classes: list[str]  # Empty for ratings.
    metric: Literal["UAR", "CCC"]
    protocol: str  # Whole sentences, in plain words.
    headline: str  # A system's name.
    headline_optimistic: str | None  # A sentence, if it is the best of several rows.
    scoreboards: list[Scoreboard]  # Empty if no clip has a label.
    systems: list[SystemRun]
    corpus: CorpusSummary
    test_corpus: CorpusSummary | None = None
    # With several corpora or test corpora: each one, under its short name.
    corpora: list[CorpusSummary] = field(default_factory=list)
    # With --folds corpus: each corpus cross-validated on its own, under its name.
    within: list[Scoreboard] = field(default_factory=list)
    # With --folds corpus: the headline on each corpus, adapted on its other speakers' audio.
    adapted: dict[str, Estimate] = field(default_factory=dict)
    curation: list[Curation] = field(default_factory=list)
    positive: str | None = None
    false_alarms: float | None = None  # What the thresholds were set for.
    by: str | None = None
    audit: list[AuditIssue] = field(default_factory=list)  # Skipped clips are named here.
    importance: Importance | None = None
    decisive: DecisiveMeasures | None = None
    listening: Listening | None = None
    stress: Stress | None = None
    repeats: Repeats | None = None
    learning_curve: list[CurvePoint] = field(default_factory=list)  # It ends with all speakers.
    subsets: list[Subset] = field(default_factory=list)  # Best first.
    seed: int | None = None
    changed_settings: dict[str, str] = field(default_factory=dict)  # By --epochs and --set.
    command: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def primary(self) -> Scoreboard | None:
        """The scoreboard that gives the answer. The format puts it last."""
        return self.scoreboards[-1] if self.scoreboards else None

    @property
    def headline_row(self) -> Row | None:
        """The headline on the primary scoreboard."""
        return self.primary.row(self.headline) if self.primary else None

    @property
    def equal_priors(self) -> bool | None:
        """Whether the headline's probabilities are under equal priors, if that is known."""
        return next((run.equal_priors for run in self.systems if run.name == self.headline), None)

    def parts(self, name: str | None) -> list[Scoreboard]:
        """Return the parts of a scoreboard, or for None the scoreboards that are no parts."""
        return [scoreboard for scoreboard in self.scoreboards if scoreboard.part_of == name]

    def within_row(self, part: Scoreboard) -> Row | None:
        """Return the headline's row when it is trained within a held-out corpus."""
        own = (one for one in self.within if (one.name, CROSS_CORPUS) == (part.name, part.part_of))
        return next((one.row(self.headline) for one in own), None)

    def gap(self, part: Scoreboard) -> float:
        """Return the headline's score on a held-out corpus less that within it, or NaN."""
        across, within = part.row(self.headline), self.within_row(part)
        return across.score.value - within.score.value if across and within else math.nan

    def listed(self) -> list[Scoreboard]:
        """Return the scoreboards of a table of scores, under names that tell them apart."""
        within = (replace(one, name=f"within {one.name}") for one in self.within)
        return [*within, *self.scoreboards]
