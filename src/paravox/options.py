"""The options that commands and functions share, each declared once.

A group is a `TypedDict`. A function takes it as `**options: Unpack[Group]`, and a command as a
parameter, which becomes one `--option` per key. Nothing heavy is imported, so `--help` is quick.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, wraps
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar, cast, get_args, get_type_hints

from paravox.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
Values = str | Sequence[str] | Mapping[Any, Any]  # As typed ("COL=A,B"), or as a dict.


@dataclass(frozen=True)
class Option:
    """An option's help and default, and how a command line spells it."""

    help: str
    metavar: str | None = None
    default: object = None
    _: KW_ONLY
    flag: str | None = None  # If it is not the keyword with hyphens.
    typed: object = None  # What is typed, if it is not Python's type. A list may be repeated.
    parse: Callable[[Any], object] | None = None  # From what is typed to Python's value.
    least: int | None = None
    off: str | None = None  # The help of a second flag, --no-NAME, which passes False.

    @property
    def description(self) -> str:
        """The help with the metavar's choices, for those who do not see the metavar."""
        *others, last = (self.metavar or "").split("|")
        return f"{self.help} Give {', '.join(others)} or {last}." if others else self.help


def require_once(option: str, times: int) -> None:
    if times > 1:
        raise InputError(f"{option} is given {times} times, but takes one value. Keep one.")


def _parse_settings(values: list[str]) -> dict[str, str]:
    if bare := [value for value in values if "=" not in value]:
        raise InputError(f"--set {bare[0]} gives no value. Write SYSTEM.SETTING=VALUE.")
    names = [value.partition("=")[0].strip().casefold() for value in values]
    for name in names:
        require_once(f"--set {name}", names.count(name))
    return dict(value.split("=", 1) for value in values)


class ReadOptions(TypedDict, total=False):
    """How a corpus is read."""

    file: Annotated[
        str | None,
        Option(
            "The column of paths, if not 'file'; or a template: 'wav/{scene}_{line}.wav'.", "COL"
        ),
    ]
    audio_root: Annotated[
        str | PathLike[str] | None,
        Option("The folder that holds the recordings, at any depth.", "DIR", typed=str),
    ]
    speaker: Annotated[
        str | None,
        Option(
            "The column of speakers, if not 'speaker'; 'none' if every file is another person.",
            "COL",
        ),
    ]
    partition: Annotated[
        str | None, Option("The column of train/devel/test, if not 'partition'; or 'none'.", "COL")
    ]
    pattern: Annotated[
        str | None,
        Option("Take columns from the file names: '{speaker}_{label}_{}.wav'.", "PATTERN"),
    ]
    encoding: Annotated[str, Option("The text encoding of tables.", "NAME", default="utf-8")]
    sheet: Annotated[str | None, Option("The sheet to read, in a workbook.", "NAME")]
    tables: Annotated[
        str | Sequence[str] | None,
        Option("The tables of a folder, such as one per partition.", "A,B", typed=str),
    ]
    start: Annotated[
        str | None, Option("The column where segments start; 'none' for whole files.", "COL")
    ]
    end: Annotated[str | None, Option("The column where segments end, or 'none'.", "COL")]
    duration: Annotated[str | None, Option("The column of the segments' lengths.", "COL")]
    time_unit: Annotated[str | None, Option("The unit of the segments' times.", "s|ms|samples")]
    channel: Annotated[
        int | str | None,
        Option(
            "One channel, counted from 0; a clip for each channel; their mean; or the column that "
            "names it. Default: the column 'channel', or else their mean.",
            "N|each|mean|COL",
            typed=str,
        ),
    ]
    first_channel: Annotated[
        int | None, Option("The number that a column gives the first channel.", "0|1")
    ]
    only: Annotated[
        Values | None,
        Option("Keep the rows with these values. May be repeated.", "COL=A,B", typed=list[str]),
    ]
    drop: Annotated[
        Values | None,
        Option(
            "Leave out the rows with these values. May be repeated.", "COL=A,B", typed=list[str]
        ),
    ]
    map: Annotated[
        Values | None,
        Option("Rename or merge labels. May be repeated.", "OLD=NEW", typed=list[str]),
    ]
    traces: Annotated[
        str | PathLike[str] | None,
        Option("Ratings over time: a folder with a table for each recording.", "DIR", typed=str),
    ]
    bins: Annotated[
        str | float | Sequence[float] | None,
        Option("Cut ratings into classes at these values.", "2.5,3.5", typed=str),
    ]


class CorpusOptions(ReadOptions, total=False):
    """The same with the label, which `load_corpus` takes by position."""

    label: Annotated[
        str | None,
        Option("The column or tier that holds the label; or one per rater: 'r1,r2'.", "COL"),
    ]


class MessageOptions(TypedDict, total=False):
    """What goes to standard error."""

    quiet: Annotated[bool, Option("Show no progress and no notes.", default=False)]


class RunOptions(MessageOptions, total=False):
    """How work runs. None of these changes a result."""

    jobs: Annotated[int | None, Option("The number of threads. Default: every core.", "N")]
    cache: Annotated[
        str | PathLike[str] | bool,
        Option(
            "The folder that keeps finished features and fits. Default: the user's cache.",
            "DIR",
            default=True,
            typed=Path,
            off="Neither read nor keep finished work.",
        ),
    ]
    device: Annotated[str, Option("Where networks and encoders run.", "cpu|cuda", "cpu")]
    scheduler: Annotated[str | None, Option("Run on the Dask cluster at this address.", "ADDRESS")]


class OutputOptions(TypedDict, total=False):
    """What an output may replace."""

    force: Annotated[
        bool,
        Option("Replace a file that Paravox did not write, but never an input.", default=False),
    ]


class PageOptions(OutputOptions, total=False):
    """What the folder of a page holds."""

    pdf: Annotated[bool, Option("Save each figure as PDF too, for LaTeX.", default=False)]


class ReportOptions(PageOptions, total=False):
    """The same for a report that plays clips."""

    embed_audio: Annotated[
        bool,
        Option(
            "Save the clips to hear inside the report, so that it plays anywhere.", default=False
        ),
    ]


class WindowOptions(TypedDict, total=False):
    """Rows along a recording."""

    window: Annotated[float | None, Option("Give a row per window of so many seconds.", "S")]
    hop: Annotated[float | None, Option("Seconds from window to window. Default: the window.", "S")]
    split: Annotated[
        bool, Option("Give a row per utterance: speech between pauses.", default=False)
    ]


class VoiceOptions(TypedDict, total=False):
    """The settings of the feature set `voice`."""

    pitch_range: Annotated[
        str | Sequence[float] | None,
        Option(
            "The range of pitch in Hz, for the feature set 'voice'. Default: found from the voice.",
            "LOW,HIGH|infant",
            typed=str,
        ),
    ]
    formant_ceiling: Annotated[
        int | None,
        Option("The set 'voice' seeks five formants below this. Default: set by the pitch.", "HZ"),
    ]


class DecisionOptions(TypedDict, total=False):
    """From a row's scores to its class."""

    threshold: Annotated[
        float | None, Option("Give no class, or no event, where the score is below this.", "P")
    ]
    priors: Annotated[
        str | Mapping[Any, float] | None,
        Option(
            "How common the classes really are. Those not named share the rest.",
            "CLASS=P,...",
            typed=str,
        ),
    ]


class RowOptions(WindowOptions, DecisionOptions, total=False):
    """What shapes a model's rows, for files and live audio alike."""


class FeatureOptions(WindowOptions, VoiceOptions, total=False):
    """What `extract` computes."""

    features: Annotated[
        str | Iterable[str],
        Option(
            "The sets: compare, egemaps, gemaps, voc, voice, lin, mel or a pretrained encoder.",
            "A,B",
            default="compare",
            typed=str,
        ),
    ]
    level: Annotated[
        str | None,
        Option(
            "A row per clip (functionals) or per frame. Default: functionals, if the set has them.",
            "functionals|frames|deltas",
        ),
    ]
    sample_rate: Annotated[
        int | str,
        Option(
            "The rate to analyse at; 'native' is each file's own.", "16000|native", 16000, typed=str
        ),
    ]
    precision: Annotated[
        str | None,
        Option("Whisper's arithmetic; int8 is faster. Default: float32.", "float32|int8"),
    ]


class TaskOptions(TypedDict, total=False):
    """What the labels are."""

    task: Annotated[
        str | None,
        Option(
            "Whether the labels are classes (the default), ratings, or timed events.",
            "classification|regression|events",
        ),
    ]


class SeedOptions(TypedDict, total=False):
    """What random draws start from."""

    seed: Annotated[int, Option("The same seed gives the same result.", "N", default=0, least=0)]


class DemoOptions(SeedOptions, total=False):
    """The part of training that the demo leaves open."""

    epochs: Annotated[int | None, Option("The most epochs for every network.", "N")]


class JoinOptions(TaskOptions, total=False):
    """What the labels are, and how several corpora become one."""

    distinct_speakers: Annotated[
        bool, Option("Equal names in two corpora are different people.", default=False)
    ]


class SkipOptions(TypedDict, total=False):
    """What a bad clip costs, where a result rests on all clips together."""

    skip_unreadable: Annotated[
        bool, Option("Go on without clips that cannot be analysed.", default=False)
    ]


class PositiveOptions(TypedDict, total=False):
    """The class that is looked for."""

    positive: Annotated[
        str | None,
        Option("The class that is looked for: for sensitivity, AUC and false alarms.", "CLASS"),
    ]


class TrainOptions(
    PositiveOptions, SkipOptions, JoinOptions, DemoOptions, VoiceOptions, total=False
):
    """What shapes a model, in `train` and in each fold of `evaluate` alike."""

    false_alarms: Annotated[
        float | None,
        Option(
            "Set the threshold to allow this many false alarms: an hour for events, or with two "
            "classes as a share of the clips that are not --positive.",
            "RATE",
        ),
    ]
    settings: Annotated[
        Mapping[str, object] | None,
        Option(
            "Change a system's setting, such as all.copies. May be repeated.",
            "SYSTEM.SETTING=VALUE",
            flag="--set",
            typed=list[str],
            parse=_parse_settings,
        ),
    ]
    noise: Annotated[
        Paths | None,
        Option(
            "Recordings of your own noises, to mix into copies of the training clips. "
            "For events, they are also learnt as background.",
            "INPUT",
            typed=list[str],
        ),
    ]
    precision: Annotated[
        str | None,
        Option(
            "Whisper's arithmetic. Default: int8, which is faster, but float32 on a GPU.",
            "float32|int8",
        ),
    ]
    unlabelled: Annotated[
        Paths | None,
        Option("Audio without labels, for systems that pre-train.", "INPUT", typed=list[str]),
    ]
    pretrain_on: Annotated[
        Paths | None,
        Option(
            "Another corpus, whose classes window-cnn learns first: 'other.csv --label language'.",
            "CORPUS",
            typed=list[str],
        ),
    ]


class ScoreOptions(PositiveOptions, TaskOptions, total=False):
    """How predictions are scored."""

    unit: Annotated[
        str | None,
        Option(
            "What is scored. Default: speakers if each has one label, else clips.", "clip|speaker"
        ),
    ]
    by: Annotated[str | None, Option("Add scores for each value of a column.", "COL")]


class FoldOptions(TypedDict, total=False):
    """Which clips are held out."""

    folds: Annotated[
        int | str | None,
        Option(
            "What is held out: so many folds, each speaker (loso), each corpus, or each value of "
            "a column. Default: whatever suits the speakers and partitions.",
            "N|loso|corpus|COL",
            typed=str,
        ),
    ]


class EvaluateOptions(TrainOptions, ScoreOptions, FoldOptions, total=False):
    """The protocol, with what it trains and how it scores."""

    scale_per_speaker: Annotated[
        bool, Option("Standardise features within each speaker, test speakers too.", default=False)
    ]
    stress: Annotated[
        bool, Option("Also score the test clips with noise, in rooms and so on.", default=False)
    ]
    repeats: Annotated[
        int, Option("Run with N seeds, which also draw other folds.", "N", default=1, least=1)
    ]
    learning_curve: Annotated[
        bool, Option("Also score systems that learn from fewer speakers.", default=False)
    ]


class FuseOptions(ScoreOptions, total=False):
    """How prediction files are joined."""

    rule: Annotated[
        str | None,
        Option(
            "How to fuse. Default: sum if every file has scores, else vote.", "sum|vote|product"
        ),
    ]
    subsets: Annotated[
        bool, Option("Also rank the fusion of every subset (optimistic).", default=False)
    ]


class CompareOptions(TypedDict, total=False):
    """What is compared with what."""

    systems: Annotated[
        str | Sequence[str] | None,
        Option(
            "These systems of the runs that have them, or all. Default: each run's headline.",
            "A,B|all",
            typed=list[str],
        ),
    ]
    reference: Annotated[
        str | None, Option("Compare each with this one only. Default: every pair.", "NAME")
    ]


class DescribeOptions(SkipOptions, JoinOptions, VoiceOptions, total=False):
    """Which measures are described, and what they are set against."""

    adjust: Annotated[
        str | Sequence[str] | None,
        Option("Allow for these columns, such as sex and age.", "COL,COL", typed=list[str]),
    ]
    reference: Annotated[
        str | None, Option("Set each class against this one. Default: the rest.", "CLASS")
    ]
    measures: Annotated[
        str | Sequence[str] | None,
        Option(
            "Only these: names, patterns such as 'jitter*', or sets. Default: voice,egemaps.",
            "A,B",
            typed=list[str],
        ),
    ]
    design: Annotated[
        str | None,
        Option(
            "Compare each speaker with themselves, or groups of speakers. "
            "Default: within, where most speakers allow it.",
            "within|between",
        ),
    ]


class ExtractOptions(FeatureOptions, CorpusOptions, RunOptions, total=False):
    """All that `extract` takes."""


class AdaptOptions(SkipOptions, CorpusOptions, RunOptions, total=False):
    """All that `adapt` takes."""


class PredictOptions(RowOptions, CorpusOptions, RunOptions, total=False):
    """All that `predict` takes."""


class SegmentOptions(CorpusOptions, RunOptions, total=False):
    """All that `segment` takes."""


class ServeOptions(TypedDict, total=False):
    """Where the service listens, and its limits."""

    host: Annotated[
        str,
        Option("Where to listen. All but loopback need a token.", "ADDRESS", default="127.0.0.1"),
    ]
    port: Annotated[int, Option("The port; 0 takes a free one.", "N", default=8000, least=0)]
    token: Annotated[
        str | None, Option("The secret that clients send. Default: $PARAVOX_TOKEN.", "TEXT")
    ]
    max_megabytes: Annotated[int, Option("The largest upload, in MB.", "N", default=50, least=1)]
    max_seconds: Annotated[
        int, Option("The longest upload, in seconds.", "S", default=1800, least=1)
    ]
    max_clients: Annotated[
        int, Option("The most uploads and streams at once.", "N", default=64, least=1)
    ]
    max_idle: Annotated[int, Option("Seconds to wait for a client.", "S", default=30, least=1)]
    device: Annotated[str, Option("Where an encoder runs.", "cpu|cuda", "cpu")]


@cache
def declared(group: type) -> dict[str, tuple[Any, Option]]:
    """Return the type and the declaration of each of a group's keywords."""
    hints = get_type_hints(group, include_extras=True)
    return {name: (hint.__origin__, hint.__metadata__[0]) for name, hint in hints.items()}


@cache
def defaults(group: type) -> dict[str, object]:
    return {name: option.default for name, (_, option) in declared(group).items()}


def path_list(paths: Paths) -> list[str | PathLike[str]]:
    if not isinstance(paths, PathLike | Iterable):
        raise InputError(f"Expected a path or a list of paths, but got a {type(paths).__name__}.")
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def names_in(given: str | Sequence[str] | None) -> list[str]:
    """Return the names in an option that may be repeated, and may list several.

    >>> names_in(["age, sex", "site"])
    ['age', 'sex', 'site']
    """
    texts = [given] if isinstance(given, str) else given or ()
    return [*dict.fromkeys(filter(None, map(str.strip, ",".join(texts).split(","))))]


def pick(group: type[T], options: Mapping[str, object]) -> T:
    """Return all of a group's options: as given, or else their defaults.

    >>> pick(WindowOptions, {"window": 3, "jobs": 2})
    {'window': 3, 'hop': None, 'split': False}
    """
    usual = defaults(cast(type, group))
    return cast(T, usual | {name: options[name] for name in options if name in usual})


def keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Spell out `**options: Unpack[Group]` for `help` and notebooks, and refuse other keywords."""
    signature = inspect.signature(function)
    *own, options = signature.parameters.values()
    group = declared(*get_args(options.annotation))
    shared = [
        inspect.Parameter(name, options.KEYWORD_ONLY, default=option.default, annotation=hint)
        for name, (hint, option) in group.items()
    ]
    signature = signature.replace(parameters=[*own, *shared])
    known = set(signature.parameters)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        if strange := set(kwargs) - known:
            raise TypeError(
                f"{function.__qualname__}() got an unexpected keyword argument {min(strange)!r}"
            )
        return function(*args, **kwargs)

    cast(Any, checked).__signature__ = signature
    described = (f"    {name}: {option.description}" for name, (_, option) in group.items())
    checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keyword Args:", *described])
    return checked
