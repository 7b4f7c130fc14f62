"""Which columns hold a segment's times: plainly, by their names, or perhaps, by their numbers."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from paravox.audio.recording import OVERSHOOT_S
from paravox.corpus.probes import Probes
from paravox.errors import InputError
from paravox.tables.cells import NO_NUMBER, differ_within, seconds
from paravox.tables.table import Table, column_key
from paravox.text import listing

UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|millis|milliseconds?", "samples": "samples?"}

_UNIT = "|".join(f"(?P<{unit}>{words})" for unit, words in UNITS.items())
_FILLER = "(?:t|time|timestamp|seg|segment|utt|utterance|clip|turn|event|interval|in|at)*"
_PLAIN = {
    role: re.compile(f"{_FILLER}(?:{words}){_FILLER}(?:{_UNIT})?")
    for role, words in {
        "start": "start|begin|beginning|beg|tmin|xmin|onset|offset|frametime",
        "end": "end|stop|finish|tmax|xmax|offset",
        "duration": "duration|dur|length|len",
    }.items()
}
_PLAIN_ALONE = {"start", "starttime", "starts", "begin", "tmin", "end", "endtime", "ends", "tmax"}
_TIME_WORD = re.compile(
    r"start|beg|onset|offset|seek|from|end|stop|until|time(?:s|ms|stamp)?\d?$|^(?:t\d|in|out|to)$"
)
_LENGTH_WORD = re.compile("dur|len|dauer|^(?:secs|seconds|for)$")
_OTHER_MEASURE = re.compile(
    r"^age|age$|year|date|month|week|day|ratio$|rate$|weight|height|hz|freq|pitch|f0|^f\d$|db$|sma|"
    "per(?:s|sec|second)$|mean|median|std|percent|itude$|"
    # Clinical scales: as seconds, any two of them would fit into an interview.
    r"mmse|moca|updrs|phq|^gad|^bdi|^ham[ad]|madrs|alsfrs|^vhi|^bmi|^edu|grade|^(?:q|item)\d+$|"
    # These may also be what starts and ends, as in sentence_start.
    "^(?!.*(?:start|beg|(?<!resp)onset|offset|stop|end(?!er))).*(?:"
    "score|rating|rater|vote|valence|arousal|dominance|intensity|^emo|(?:act|dom|aro)$|"
    "(?<!inter)val$|severity|prob|confidence|agree|jitter|shimmer|snr|level|^mos|fold|take|"
    "trial|session|visit|repetition|sentence|statement|gender|sex|label|class|target|speaker|"
    "channel|count|index|^num|number|id$|size|bytes|reaction|response|^rt|worktime)"
)
_SPAN_WORD = re.compile("seg|time|interval|span|bound|region|range|window|excerpt")
_SPAN = re.compile(r"[\[(]*([\d:.]+)s? *(?:[-–,; ]|to|-+>) *([\d:.]+)s?(?:[\])].*)?")
_MOST_SUSPECTS = 8  # Among more columns of numbers, some pair always looks like a start and an end.
_SHORTEST_S, _SYLLABLE_S = 0.05, 0.2
_SECONDS, _ANY_UNIT = (1,), (1, 100, 1000, 8000, 16000, 48000, 10**6)  # How many make a second.
_SETTLE = (
    "Name the columns with --start and --end or --duration, and their unit with --time-unit; "
    "or read whole files with --start none."
)


class TimeColumns(NamedTuple):
    start: str | None = None
    end: str | None = None
    duration: str | None = None


def unit_in_name(name: str) -> str | None:
    """Return the unit that a column's name ends in.

    >>> [unit_in_name(name) for name in ("startMs", "Cue (samples)", "items")]
    ['ms', 'samples', None]
    """
    found = re.search(rf"[\W_](?:{_UNIT})\W*$", name.casefold())
    found = next(filter(None, (form.fullmatch(_key(name)) for form in _PLAIN.values())), found)
    return next((unit for unit in UNITS if found and found[unit]), None)


class TimeClues:
    """What a table's names and numbers, and the lengths of a few of its files, say about times."""

    def __init__(self, table: Table, probes: Probes) -> None:
        self._table, self._probes = table, probes
        self._numbers = cache(self._parse)

    def plain_columns(self, given: TimeColumns) -> TimeColumns:
        """Add the columns whose names leave no doubt to those that the user named."""
        start, end, duration = given
        start = start or self._plain("start", given)
        if not (end or duration):
            end = self._plain("end", [start])
            duration = self._plain("duration", [start]) if start and not end else None
        if any(given):
            is_plain = True
        elif not (start and (end or duration)):
            is_plain = column_key(start or end or "") in _PLAIN_ALONE
        else:  # An onset may be an illness's, and an offset a level's.
            is_vague = re.search("onset|offset", _key(start)) and not unit_in_name(start)
            last = end or duration
            is_plain = not is_vague or self._fit(
                start, last, _SECONDS, summed=not end, or_whole=True
            )
        return TimeColumns(start, end, duration) if is_plain else TimeColumns()

    def ask_for_start(self, used: TimeColumns) -> None:
        """Raise `InputError` if columns could be times of a table that is read from 0 s on."""
        self._ask(self._starts(used))
        if name := next(filter(self._holds_spans, sorted(self._table.columns)), None):
            raise InputError(
                f"{self._table.source}: {name!r} could hold times within the files, which would "
                "change what is analysed. Give each segment a row, with columns start and end; or "
                "read whole files with --start none."
            )

    def ask_for_end(self, start: str) -> None:
        """Raise `InputError` if segments with this start may not go on to their file's end."""
        hinted, lengths, unnamed = self._candidates(TimeColumns(start))
        self._ask(
            (start, name)
            for name in (*hinted, *lengths, *unnamed)
            if self._fit(start, name, self._units(name), summed=name in lengths)
        )
        if self._varies(start):
            raise InputError(
                f"{self._table.source}: no column says where the segments end. Name it with --end "
                "or --duration, or say --end none if each goes to the end of its file."
            )

    def _ask(self, suspects: Iterator[tuple[str, ...]]) -> None:
        if names := next(suspects, None):
            raise InputError(
                f"{self._table.source}: {' and '.join(map(repr, names))} could be times within "
                f"the files, which would change what is analysed. {_SETTLE}"
            )

    def _plain(self, role: str, other_than: Sequence[str | None]) -> str | None:
        names = [name for name in self._table.columns if name not in other_than]
        names = sorted(name for name in names if _PLAIN[role].fullmatch(_key(name)))
        if any(column_key(name) == role for name in names):
            return self._table.find(role)
        # An offset is an end beside a start, and else a start.
        names = [name for name in names if "offset" not in _key(name)] or names
        names = [name for name in names if self._numbers(name)] or names
        names = [name for name in names if unit_in_name(name) != "samples"] or names
        if any(not self._agree(names[0], rival) for rival in names[1:]):
            raise InputError(
                f"{self._table.source}: each of {listing(map(repr, names))} could be the segments' "
                f"{role}, and they differ. {_SETTLE}"
            )
        return names[0] if names else None

    def _agree(self, *names: str) -> bool:
        one, other = map(self._in_seconds, names)
        return one.keys() == other.keys() and all(abs(one[r] - other[r]) < 0.011 for r in one)

    def _candidates(self, used: TimeColumns) -> tuple[list[str], list[str], list[str]]:
        """Return the columns of numbers whose names hint at a time, at a length, or at nothing."""
        hinted: list[str] = []
        lengths: list[str] = []
        unnamed: list[str] = []
        for name in sorted(self._table.columns, key=lambda name: (len(name), name)):
            if name in used or _OTHER_MEASURE.search(key := _key(name)):
                continue
            kind = hinted if _TIME_WORD.search(key) else unnamed
            kind = lengths if _LENGTH_WORD.search(key) else kind
            if len(kind) <= _MOST_SUSPECTS and self._numbers(name):
                kind.append(name)
        # Numbers without a telling name are suspect only if the files bear them out.
        are_suspect = 0 < len(unnamed) <= _MOST_SUSPECTS and self._lengths
        return hinted, lengths, unnamed if are_suspect else []

    def _starts(self, used: TimeColumns) -> Iterator[tuple[str, ...]]:
        hinted, lengths, unnamed = self._candidates(used)
        starts = hinted + unnamed
        if last := used.end or used.duration:
            for start in starts:
                if self._fit(start, last, self._units(start), summed=not used.end):
                    yield start, last
            return
        for start, end in permutations(starts, 2):
            if self._fit(start, end, self._units(start, end)) or self._fit_closely(start, end):
                yield start, end
        for start, length in product(starts, lengths):
            if self._fit(start, length, self._units(start), summed=True):
                yield start, length
        yield from ((name,) for name in hinted if self._cuts_alone(name))
        yield from ((name,) for name in lengths if self._is_short_of_files(name))

    def _units(self, *names: str) -> Sequence[int]:
        """Nearly any numbers fit in some unit, so that takes a hint."""
        is_hinted = all(_TIME_WORD.search(_key(name)) for name in names)
        return _ANY_UNIT if is_hinted or self._varies(*names) else _SECONDS

    def _fit_closely(self, start: str, end: str) -> bool:
        """Without a hint, milliseconds and samples must give segments that reach into the files."""
        firsts, lasts = self._numbers(start), self._numbers(end)
        rows = [row for row in self._lengths if row in firsts and row in lasts]
        if len({firsts[row] for row in rows}) < 2:
            return False
        for unit in (1000, *{header.rate for header in self._probes.sample.values()}):
            spans = [(firsts[row] / unit, lasts[row] / unit, self._lengths[row]) for row in rows]
            fits = [a >= 0 and a + _SYLLABLE_S < b <= whole + _SHORTEST_S for a, b, whole in spans]
            if _mostly(fits) and any(whole / 4 < b < whole - _SHORTEST_S for _, b, whole in spans):
                return True
        return False

    def _holds_spans(self, name: str) -> bool:
        """Tell whether single cells give segments: 1.5-3, [1.5, 3], or a list of objects."""
        if not _SPAN_WORD.search(key := _key(name)) or _OTHER_MEASURE.search(key):
            return False
        cells, inside = self._table.columns[name], []
        for row, whole in self._lengths.items():
            if cells[row]:
                span = _SPAN.fullmatch(cells[row])
                first, last = map(seconds, span.groups() if span else ("", ""))
                inside.append(first is not None and first < (last or 0) <= whole + OVERSHOOT_S)
        return _mostly(inside) or any(cell[:2] == "[{" and '"start' in cell for cell in cells)

    def _cuts_alone(self, name: str) -> bool:
        # An age at onset is too small a number to be in milliseconds.
        units = _ANY_UNIT if max(self._numbers(name).values()) > 150 else _SECONDS
        if _PLAIN["start"].fullmatch(_key(name)) or self._varies(name):
            return self._fit(name, None, units)
        return bool(_PLAIN["end"].fullmatch(_key(name))) and self._fit(None, name, units)

    def _is_short_of_files(self, name: str) -> bool:
        """A file's own length may be rounded down, or in minutes."""
        values = self._in_seconds(name)
        short = [
            _SHORTEST_S < values[row] < 0.9 * length - OVERSHOOT_S
            and values[row] not in (int(length), round(length / 60, 1), round(length / 60, 2))
            for row, length in self._lengths.items()
            if row in values
        ]
        return bool(_PLAIN["duration"].fullmatch(_key(name))) and _mostly(short)

    def _fit(
        self,
        start: str | None,
        end: str | None,
        units: Sequence[int],
        *,
        summed: bool = False,
        or_whole: bool = False,
    ) -> bool:
        """Tell whether, in one of the units, most rows give a segment that is part of its file."""
        firsts = self._numbers(start) if start else dict.fromkeys(range(len(self._table)), 0.0)
        lasts = self._numbers(end) if end else {}
        sizes = {
            row: last if summed else last - firsts[row]
            for row, last in lasts.items()
            if last >= 0 and row in firsts
        }
        if not (_mostly([size > 0 for size in sizes.values()]) if end else any(firsts.values())):
            return False
        is_hinted = _TIME_WORD.search(_key(start or ""))
        is_clock = any(":" in max(self._table.columns[name]) for name in (start, end) if name)
        for unit in _SECONDS if is_clock else units:
            if np.median([*sizes.values()] or [max(firsts.values())]) / unit < _SHORTEST_S:
                break
            spans = self._spans(firsts, sizes, unit)
            if not spans:  # No file can be read, so nothing speaks against it.
                return True
            inside = [
                -OVERSHOOT_S <= a < whole and b <= whole + OVERSHOOT_S for a, b, whole in spans
            ]
            if _mostly(inside) or (is_hinted and 2 * sum(inside) >= len(inside)):
                ends_early = any(b < whole - _SHORTEST_S for _, b, whole in spans)
                return or_whole or any(firsts.values()) or ends_early
        return False

    def _spans(
        self, firsts: dict[int, float], sizes: dict[int, float], unit: int
    ) -> list[tuple[float, float, float]]:
        """Return the start, the end and the file's length, in seconds, for the sample's rows."""
        spans = []
        for row, whole in self._lengths.items():
            if row in firsts:
                end = (firsts[row] + sizes[row]) / unit if row in sizes else whole
                spans.append((firsts[row] / unit, end, whole))
        return spans

    def _varies(self, *names: str) -> bool:
        """Tell whether each of the columns differs between the rows of one file."""
        return self._probes.repeated and all(
            differ_within(self._table.columns[name], self._probes.names) for name in names
        )

    def _in_seconds(self, name: str) -> dict[int, float]:
        unit = 1000 if unit_in_name(name) == "ms" else 1
        return {row: value / unit for row, value in self._numbers(name).items()}

    def _parse(self, name: str) -> dict[int, float]:
        """Return a column's times by row, or nothing if most of its cells are something else."""
        values, strange, parsed = {}, 0, cache(seconds)
        for row, cell in enumerate(self._table.columns[name]):
            if (value := parsed(cell)) is not None:
                values[row] = value
            elif cell.lower() not in NO_NUMBER:
                strange += 1
                if strange > len(values) + 100:
                    break
        return values if len(values) >= strange else {}

    @cached_property
    def _lengths(self) -> dict[int, float]:
        return self._probes.some_lengths()


def _mostly(flags: Sequence[bool]) -> bool:
    """One odd row in ten must not hide what the others show."""
    return bool(flags) and sum(flags) >= len(flags) - (len(flags) + 6) // 10


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", column_key(name))
