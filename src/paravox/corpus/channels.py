"""Which channel of its file a row means."""

import re
from collections.abc import Sequence
from contextlib import suppress

from paravox.audio import Recording
from paravox.corpus.probes import Probes
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables.cells import NO_NUMBER, differ_within, normalise_name, number
from paravox.tables.table import Table, column_key
from paravox.text import listing

_PLAIN = re.compile(r"(?:audio|wav)?(?:channel|chann?|chn|ch)(?:id|idx|index|no|nr|num|number)?")
_VAGUE = re.compile(r".*(?:channel|[ck]anal|track|side)(?:id|idx|index|no|nr|num|number|selector)?")
_NAMED = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}
_ALL = NO_NUMBER | {"mean", "mix", "mixed", "mono", "stereo", "both", "all", "-1"}
_SETTLE = "Name the column with --channel COL, or take the mean of all with --channel mean."


def read_channels(
    table: Table, probes: Probes, options: CorpusOptions, taken: Sequence[str]
) -> list[int | None]:
    """Return each row's channel, counted from 0, or None for the mean of all."""
    asked = "" if options["channel"] is None else str(options["channel"])
    if options["first_channel"] not in (None, 0, 1):
        raise InputError(f"--first-channel is {options['first_channel']}. Give 0 or 1.")
    if number(asked) is not None or asked in ("mean", "none"):
        return [*channels_of(Recording(probes.paths[0]), asked)] * len(table)
    column = _find_column(table, probes, taken) if asked in ("", "each") else table.require(asked)
    if column is None:
        return [None] * len(table)
    cells = table.columns[column]
    first = options["first_channel"]
    channels = {cell: _channel(cell, first or 0) for cell in dict.fromkeys(cells)}
    for cell, channel in channels.items():
        if channel is None and normalise_name(cell) not in _ALL:
            raise InputError(
                f"{table.places[cells.index(cell)]}: {cell!r} in column {column!r} is not one "
                f"channel. Write {first or 0}, {(first or 0) + 1}, ... or A and B. {_SETTLE}"
            )
    found = [channels[cell] for cell in cells]
    if first is None and 0 not in found:
        _check_counted_from_zero(table, column, found, probes)
    return found


def channels_of(recording: Recording, asked: int | str) -> Sequence[int | None]:
    """Return the channels that a number, "mean" or "each" stands for."""
    if asked == "each":
        with suppress(InputError):  # Then it is one clip, which fails when it is read.
            if recording.channel is None:
                return range(recording.probe().channels)
        return [recording.channel]
    if asked in ("mean", "none"):
        return [None]
    if not str(asked).isdecimal():
        raise InputError(f"--channel is {asked}. Channels count from 0; or say each or mean.")
    return [int(asked)]


def _channel(cell: str, first: int) -> int | None:
    word = normalise_name(cell)
    if numbered := re.fullmatch(r"(?:ch|channel)?_?(\d{1,4})(?:\.0+)?", word):
        return int(numbered[1]) - first if int(numbered[1]) >= first else None
    return _NAMED.get(word)


def _find_column(table: Table, probes: Probes, taken: Sequence[str]) -> str | None:
    """A column of other words, such as "telephone" or a broadcaster's name, means no channel."""

    def holds_channels(name: str) -> bool:
        values = {cell for cell in table.columns[name] if normalise_name(cell) not in _ALL}
        # A list of channels, too, says that the mean of all is not meant.
        known = [_channel(cell, 0) is not None or cell.startswith("[") for cell in values]
        return 2 * sum(known) >= len(known) > 0

    def named(form: re.Pattern[str], names: Sequence[str]) -> list[str]:
        return [name for name in names if form.fullmatch(column_key(name)) and holds_channels(name)]

    plain = named(_PLAIN, list(table.columns))
    found = plain or named(_VAGUE, [name for name in table.columns if name not in taken])
    if not found:
        _check_no_parties(table, probes)
        return None
    cells = table.columns[found[0]]
    one_each = not differ_within(cells, probes.names)
    counts = {header.channels for header in probes.sample.values()}
    if counts == {1} and (one_each or not plain) and set(cells) != {"0"}:
        headers_of_all = filter(None, map(probes.header, set(probes.paths)))
        if all(header.channels == 1 for header in headers_of_all):
            return None  # The files were split already, and the column tells where each came from.
    if not plain:
        most = max(counts, default=0)
        found = [n for n in found if all((_channel(c, 0) or 0) <= most for c in table.columns[n])]
        if not found or not counts:
            return None
    elif all(table.columns[name] == cells for name in plain):
        return plain[0]
    raise InputError(
        f"{table.source}: {listing(map(repr, found))} could say which channel to read. {_SETTLE}"
    )


def _check_no_parties(table: Table, probes: Probes) -> None:
    """Words such as "agent" and "customer" are channels if they differ within a stereo file."""
    for name, cells in table.columns.items():
        if (
            _PLAIN.fullmatch(column_key(name))
            and differ_within(cells, probes.names)
            and any(header.channels > 1 for header in probes.sample.values())
        ):
            raise InputError(
                f"{table.source}: {name!r} differs within a file, but does not say which channel "
                f"{cells[0]!r} is. Write 0, 1, ... or A and B, or take the mean of all with "
                "--channel mean."
            )


def _check_counted_from_zero(
    table: Table, column: str, channels: Sequence[int | None], probes: Probes
) -> None:
    """If 2 is meant as the second of two channels, then the rows with 1 would get it, silently."""
    highest = max(filter(None, channels), default=0)
    row = channels.index(highest) if highest else 0
    if highest > 1 and (header := probes.header(probes.paths[row])) and header.channels == highest:
        raise InputError(
            f"{table.places[row]}: column {column!r} asks for channel {highest}, but the file "
            f"has {highest}, counted from 0. If the column counts from 1, add --first-channel "
            "1. If it says how many channels there are, add --channel mean."
        )
