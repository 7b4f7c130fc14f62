"""Which stretch of its file a row means. Columns that could say so are used or asked about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from statistics import median
from typing import NamedTuple

from paravox.corpus.headers import Headers
from paravox.errors import InputError, unknown
from paravox.options import CorpusOptions
from paravox.tables.cells import NO_NUMBER, number, seconds
from paravox.tables.table import END_COLUMNS, START_COLUMNS, Table, column_key
from paravox.text import listing

Times = tuple[list[float], list[float | None]]  # Starts and ends. An end of None: the file's.

SLACK_S = 0.5  # Annotations round their times, and may lie this far outside their file.
_SHORTEST_S = 0.05
_MOST_UNNAMED = 8  # Among more columns of numbers, some pair always looks like a start and an end.
_UNITS = {"s": "s|secs?|seconds?", "ms": "ms|msecs?|millis|milliseconds?", "samples": "samples?"}
_FILLER = r"(?:t|time|timestamp|seg|segment|utt|utterance|clip|turn|event|interval|in|at)*"
_WORDS = {
    "start": "start|begin|beginning|beg|tmin|xmin|onset|offset",
    "end": "end|stop|finish|tmax|xmax|offset",
    "duration": "duration|dur|length|len",
}
_ENDING = "|".join(f"(?P<{unit}>{words})" for unit, words in _UNITS.items())
_PLAIN = {
    role: re.compile(f"{_FILLER}(?:{words}){_FILLER}(?:{_ENDING})?")
    for role, words in _WORDS.items()
}
_TIME_WORD = re.compile(
    r"start|beg|onset|offset|seek|from|time|^t\d$|^[tx]m(?:in|ax)$|^(?:in|out|to)$|end|stop|until"
)
_OTHER_MEASURE = re.compile(
    "^age|year|date|month|week|day|score|rating|rater|vote|valence|arousal|dominance|intensity|"
    "^emo|(?:act|val|dom|aro)$|severity|prob|confidence|agree|ratio$|rate$|weight|height|hz|freq|pitch|f0|jitter|shimmer|"
    "snr|db$|^mos|fold|take|trial|session|visit|repetition|sentence|statement|gender|sex|label|"
    "class|target|speaker|channel|count|index|^num|number|id$"
)
_SETTLE = (
    "Name the columns with --start and --end or --duration, and their unit with --time-unit; "
    "or read whole files with --start none."
)


class TimeColumns(NamedTuple):
    start: str | None = None
    end: str | None = None
    duration: str | None = None


def read_segments(
    table: Table, headers: Headers, options: CorpusOptions, taken: Sequence[str]
) -> Times:
    """Return each row's start and end in seconds. The columns in `taken` mean something else."""
    if (unit := options["time_unit"]) not in (None, *_UNITS):
        raise unknown("time unit", str(unit), _UNITS)
    named = {"start": options["start"], "end": options["end"], "duration": options["duration"]}
    if is_none(named["start"]) and not (named["end"] or named["duration"]):
        return [0.0] * len(table), [None] * len(table)
    if named["end"] and named["duration"] and not is_none(named["end"]):
        raise InputError("Give --end or --duration, not both.")
    given = {
        role: table.require(name) for role, name in named.items() if name and not is_none(name)
    }
    free = {name: cells for name, cells in table.columns.items() if name not in taken}
    clues = _Clues(Table(table.source, free, table.places), headers)
    columns = clues.plain_columns(TimeColumns(**given))
    if is_none(named["start"]):
        columns = columns._replace(start=None)
    if is_none(named["end"]):
        columns = TimeColumns(columns.start, None, given.get("duration"))
    has_start = bool(columns.start or named["start"])
    if not has_start or not (columns.end or columns.duration or named["end"]):
        clues.ask(columns, has_start=has_start)
    return read_times(table, columns, unit, headers)


def usual_times(table: Table) -> Times:
    """Return the segments of a table whose files are not at hand, by the columns' usual names."""
    start, end = table.find(*START_COLUMNS), table.find(*END_COLUMNS)
    duration = table.find("duration") if start and not end else None
    return read_times(table, TimeColumns(start, end, duration), None, Headers(()))


def read_times(table: Table, columns: TimeColumns, unit: str | None, headers: Headers) -> Times:
    """A segment that is empty or outside its file stays, and costs one row when it is read."""

    def times(column: str | None, absent: frozenset[str]) -> list[float | None]:
        if column is None:
            return [None] * len(table)
        cells, own_unit = table.columns[column], unit or _unit_of(column)
        per_second = (
            headers.rates() if own_unit == "samples" else [_per_second(own_unit)] * len(cells)
        )
        found = list(map(seconds, cells, per_second))
        advice = " Write times as seconds or as h:mm:ss, or read whole files with --start none."
        table.check_read(column, found, absent, advice)
        return found

    starts, last = times(columns.start, NO_NUMBER), columns.end or columns.duration
    ends = times(last, NO_NUMBER | {"inf"})
    for row, cell in enumerate(table.columns[last] if last else ()):
        if (end := ends[row]) is None or (end < 0 and number(cell) == -1):  # Kaldi's open end.
            ends[row] = None
        elif columns.start and starts[row] is None and columns.end:
            raise InputError(
                f"{table.places[row]}: the segment has an end but no start. Write 0 for none."
            )
        elif not columns.end:
            ends[row] = (starts[row] or 0) + end
    return [0.0 if start is None or -SLACK_S <= start <= 0 else start for start in starts], ends


def is_none(option: str | None) -> bool:
    return (option or "").casefold() == "none"


@dataclass(frozen=True)
class _Clues:
    """What a table's names and numbers, and the lengths of a few of its files, say about times."""

    table: Table
    headers: Headers

    def plain_columns(self, given: TimeColumns) -> TimeColumns:
        """Add the columns whose names leave no doubt to those that the user named."""
        start = given.start or self._plain("start", given)
        end, duration = given.end, given.duration
        if not (end or duration):
            end = self._plain("end", (start,))
            duration = self._plain("duration", (start,)) if start and not end else None
        found = TimeColumns(start, end, duration)
        if any(given) or not any(found):
            return found
        if start and (end or duration):
            # An onset may be an illness's, and an offset a level's.
            is_vague = re.search("onset|offset", column_key(start)) and not _unit_of(start)
            if is_vague and not self._could_be(start, end or duration, (1,), summed=not end):
                return TimeColumns()
            return found
        # Half a pair is plain only under its usual name.
        usual = map(column_key, ("start", "start_time", "start_s", "end", "end_time", "end_s"))
        return found if column_key(start or end or "") in usual else TimeColumns()

    def ask(self, used: TimeColumns, *, has_start: bool) -> None:
        """Raise `InputError` if other columns could supply the start or end that is missing."""
        if suspects := next(self._suspects(used, has_start), None):
            raise InputError(
                f"{self.table.source}: {' and '.join(map(repr, suspects))} could be times within "
                f"the files, which would change what is analysed. {_SETTLE}"
            )
        if used.start and self._varies(used.start):
            raise InputError(
                f"{self.table.source}: no column says where the segments end. Name it with --end "
                "or --duration, or say --end none if each goes to the end of its file."
            )

    def _plain(self, role: str, other_than: Sequence[str | None]) -> str | None:
        names = [name for name in self.table.columns if name not in other_than]
        names = [name for name in names if _PLAIN[role].fullmatch(_key(name))]
        if own := [name for name in names if column_key(name) == role]:
            return self.table.find(own[0])
        # An offset is an end beside a start, and else a start.
        names = [name for name in names if "offset" not in _key(name)] or names
        names = [name for name in names if self._numbers(name)] or names
        first, *rivals = names or [""]
        if any(not self._agree(first, rival) for rival in rivals):
            raise InputError(
                f"{self.table.source}: each of {listing(map(repr, names))} could be the segments' "
                f"{role}, and they differ. {_SETTLE}"
            )
        return min(names, key=lambda name: (_unit_of(name) == "samples", name), default=None)

    def _agree(self, *names: str) -> bool:
        one, other = (
            read_times(self.table, TimeColumns(name), None, self.headers)[0] for name in names
        )
        return all(abs(a - b) < 0.011 for a, b in zip(one, other, strict=True))

    def _suspects(self, used: TimeColumns, has_start: bool) -> Iterator[tuple[str, ...]]:
        keys = {name: _key(name) for name in self.table.columns if name not in used}
        keys = {name: key for name, key in keys.items() if not _OTHER_MEASURE.search(key)}
        lengths = [name for name, key in keys.items() if re.search("dur|len", key)]
        hinted = [n for n, key in keys.items() if _TIME_WORD.search(key) and n not in lengths]
        others = [name for name in keys if name not in (*hinted, *lengths)]
        hinted, lengths = (sorted(filter(self._numbers, names)) for names in (hinted, lengths))
        # Numbers without a telling name are suspect only if the files bear them out.
        others = sorted(filter(self._numbers, others)) if len(others) < 100 else []
        others = others if 0 < len(others) <= _MOST_UNNAMED and self._lengths else []
        any_unit = (1, 100, 1000, 8000, 16000, 48000)

        def units(*names: str) -> Sequence[int]:
            return any_unit if set(names) <= {*hinted, *used} or self._varies(*names) else (1,)

        if has_start:
            for name in (*hinted, *lengths, *others) if used.start else ():
                if self._could_be(used.start, name, units(name), summed=name in lengths):
                    yield str(used.start), name
            return
        ends = [used.end] if used.end else []
        pairs = permutations(hinted + others, 2)
        for start, end in [(name, *ends) for name in hinted + others] if ends else pairs:
            if self._could_be(start, end, units(start, end)):
                yield start, end
        for length in [used.duration] if used.duration else [] if ends else lengths:
            for start in hinted + others:
                if self._could_be(start, length, units(start), summed=True):
                    yield start, length
            if not used.duration and self._is_shorter_than_files(length):
                yield (length,)
        for name in [] if ends else hinted:
            is_start = _PLAIN["start"].fullmatch(keys[name]) or self._varies(name)
            is_end = _PLAIN["end"].fullmatch(keys[name])
            # An age at onset is too small a number to be in milliseconds.
            fine = any_unit if max(self._numbers(name).values()) > 150 else (1,)
            if is_start and self._could_be(name, None, fine):
                yield (name,)
            if is_end and self._could_be(None, name, (1, 1000)):
                yield (name,)

    def _could_be(
        self, start: str | None, end: str | None, units: Sequence[int], *, summed: bool = False
    ) -> bool:
        """Tell whether, in one of the units, most rows give a segment that is part of its file."""
        if any(name and not self._numbers(name) for name in (start, end)):
            return False
        firsts = self._numbers(start) if start else dict.fromkeys(range(len(self.table)), 0.0)
        lasts = self._numbers(end) if end else {}
        spans = {
            row: (first, lasts[row] + first * summed if lasts.get(row, -1) >= 0 else None)
            for row, first in firsts.items()
        }
        sizes = [last - first for first, last in spans.values() if last is not None]
        if end and not _mostly([size > 0 for size in sizes]):
            return False
        if not end and not any(firsts.values()):
            return False
        for unit in units:
            if median(sizes or [max(firsts.values())]) / unit < _SHORTEST_S:
                break
            probed = [
                (spans[row][0] / unit, (spans[row][1] or 0) / unit or length, length)
                for row, length in self._lengths.items()
                if row in spans
            ]
            inside = [-SLACK_S <= a < length and b <= length + SLACK_S for a, b, length in probed]
            if not probed or _mostly(inside):
                return not probed or any(a or abs(b - length) > 0.05 for a, b, length in probed)
            if any(":" in self.table.columns[name][0] for name in (start, end) if name):
                break  # A clock's time has no other unit.
        return False

    def _is_shorter_than_files(self, name: str) -> bool:
        values, unit = self._numbers(name), _per_second(_unit_of(name))
        return bool(_PLAIN["duration"].fullmatch(_key(name))) and _mostly(
            [
                # A length that was rounded down, or is in minutes, is no other length.
                _SHORTEST_S < values[row] / unit < 0.9 * length - 1 + SLACK_S
                and values[row] not in (int(length), round(length / 60, 1), round(length / 60, 2))
                for row, length in self._lengths.items()
                if row in values
            ]
        )

    def _varies(self, *names: str) -> bool:
        """Tell whether each of the columns differs between the rows of one file."""
        paths = self.headers.paths
        return self.headers.repeated and all(
            len(set(zip(paths, self.table.columns[name], strict=True))) > len(set(paths))
            for name in names
        )

    def _numbers(self, name: str) -> dict[int, float]:
        """Return a column's values by row, or nothing if it holds anything but times and gaps."""
        if name not in self._parsed:
            self._parsed[name] = {}
            for row, cell in enumerate(self.table.columns[name]):
                if (value := seconds(cell)) is not None:
                    self._parsed[name][row] = value
                elif cell.lower() not in NO_NUMBER:
                    self._parsed[name] = {}
                    break
        return self._parsed[name]

    @cached_property
    def _parsed(self) -> dict[str, dict[int, float]]:
        return {}

    @cached_property
    def _lengths(self) -> dict[int, float]:
        return self.headers.some_lengths()


def _mostly(flags: Sequence[bool]) -> bool:
    """One odd row must not hide what the others show."""
    return bool(flags) and sum(flags) >= len(flags) - (len(flags) + 6) // 10


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.casefold())


def _unit_of(name: str) -> str | None:
    found = re.search(rf"[\W_](?:{_ENDING})\W*$", name.casefold())
    plain = next(filter(None, (form.fullmatch(_key(name)) for form in _PLAIN.values())), found)
    return next((unit for unit in _UNITS if plain and plain[unit]), None)


def _per_second(unit: str | None) -> int:
    return 1000 if unit == "ms" else 1
