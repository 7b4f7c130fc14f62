"""Which stretch of its file a row means."""

import re
from collections.abc import Sequence
from itertools import repeat

from paravox.audio.recording import OVERSHOOT_S
from paravox.corpus.probes import Probes
from paravox.corpus.roles import is_none
from paravox.corpus.time_columns import UNITS, TimeClues, TimeColumns, unit_in_name
from paravox.errors import InputError, unknown
from paravox.options import CorpusOptions
from paravox.tables.cells import NO_NUMBER, number, seconds
from paravox.tables.table import END_COLUMNS, START_COLUMNS, Table

Times = tuple[list[float], list[float | None]]  # Starts and ends. An end of None: the file's.

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_segments(
    table: Table, probes: Probes, options: CorpusOptions, taken: Sequence[str]
) -> Times:
    """Return each row's start and end in seconds. The columns in `taken` mean something else."""
    if (unit := options["time_unit"]) not in (None, *UNITS):
        raise unknown("time unit", str(unit), UNITS)
    named = options["start"], options["end"], options["duration"]
    no_start, no_end, _ = map(is_none, named)
    given = TimeColumns(*(table.require(n) if n and not is_none(n) else None for n in named))
    if given.end and given.duration:
        raise InputError("Give --end or --duration, not both.")
    if no_start:
        return _read_times(table, given, unit, probes)
    free = {
        name: cells for name, cells in table.columns.items() if name in given or name not in taken
    }
    clues = TimeClues(Table(table.source, free, table.places), probes)
    columns = clues.plain_columns(given)
    if no_end:
        columns = given._replace(start=columns.start)
    if not columns.start:
        clues.ask_for_start(columns)
    elif not (columns.end or columns.duration or no_end):
        clues.ask_for_end(columns.start)
    return _read_times(table, columns, unit, probes)


def usual_times(table: Table) -> Times:
    """Return the segments of a table whose files are not at hand, by the columns' usual names."""
    start, end = table.find(*START_COLUMNS), table.find(*END_COLUMNS)
    duration = table.find("duration") if start and not end else None
    return _read_times(table, TimeColumns(start, end, duration), None, Probes(()))


def _read_times(table: Table, columns: TimeColumns, unit: str | None, probes: Probes) -> Times:
    """A segment that is empty or outside its file stays, and costs one row when it is read."""
    last = columns.end or columns.duration
    starts = _seconds(table, columns.start, unit, probes, NO_NUMBER)
    ends = _seconds(table, last, unit, probes, NO_NUMBER | {"inf"})
    for row, cell in enumerate(table.columns[last] if last else ()):
        if (end := ends[row]) is None or (end < 0 and number(cell) == -1):  # Kaldi's open end.
            ends[row] = None
        elif not columns.end:
            ends[row] = (starts[row] or 0) + end
        elif columns.start and starts[row] is None:
            raise InputError(
                f"{table.places[row]}: the segment has an end but no start. Write 0 for none."
            )
    return [0.0 if start is None or -OVERSHOOT_S <= start <= 0 else start for start in starts], ends


def _seconds(
    table: Table, column: str | None, unit: str | None, probes: Probes, absent: frozenset[str]
) -> list[float | None]:
    if column is None:
        return [None] * len(table)
    cells, unit = table.columns[column], unit or unit_in_name(column)
    pointed = [cell for cell in cells if "." in cell] if unit in ("ms", "samples") else []
    if pointed and all(map(_MAYBE_THOUSANDS.fullmatch, pointed)):
        raise InputError(
            f"{table.places[cells.index(pointed[0])]}, column {column!r}: the sign in "
            f"{pointed[0]!r} may mark decimals or thousands. Write whole numbers, without one."
        )
    per_second = probes.rates() if unit == "samples" else repeat(1000 if unit == "ms" else 1)
    found = list(map(seconds, cells, per_second))
    advice = " Write times as seconds or as h:mm:ss, or read whole files with --start none."
    table.check_read(column, found, absent, advice)
    return found
