"""What the headers of a table's files say, where the table alone leaves a doubt."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from paravox.audio import RATE, Header, Recording
from paravox.errors import InputError

_SAMPLE = 12  # Files that stand for all.


class Probes:
    """Opens a file only when asked. One that cannot be read is reported later, by its reader."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths  # One for each row.
        self.header = cache(read_header)

    @cached_property
    def names(self) -> list[str]:
        """The paths as text, which is much quicker to compare."""
        return list(map(str, self.paths))

    @cached_property
    def repeated(self) -> bool:
        return len(set(self.names)) < len(self.names)

    @cached_property
    def sample(self) -> dict[Path, Header]:
        """A few files, spread over the table and the same in any order of its rows."""
        names = sorted(dict.fromkeys(self.names))
        spread = map(Path, names[:: len(names) // _SAMPLE + 1])
        return {path: header for path in spread if (header := self.header(path))}

    def some_lengths(self) -> dict[int, float]:
        """Return the length of the file, in seconds, for each row of the sample's files."""
        lengths = {}
        for path, header in self.sample.items():
            with suppress(InputError):
                lengths[str(path)] = header.seconds or Recording(path).seconds()
        return {row: lengths[name] for row, name in enumerate(self.names) if name in lengths}

    def rates(self) -> list[int]:
        return [header.rate if (header := self.header(path)) else RATE for path in self.paths]


def read_header(path: Path) -> Header | None:
    try:
        return Recording(path).probe()
    except InputError:
        return None
