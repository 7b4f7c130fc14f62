"""The folder of a report's files, which replace only those of an earlier one of its kind."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from paravox.runtime.outputs import (
    blame_full_disk,
    check_output,
    is_among,
    replace_together,
    require_writable,
)

REPORT, REFERENCES, FIGURES, TABLES = "report.html", "references.bib", "figures", "tables"


@dataclass(frozen=True)
class Folder:
    """What one command writes: a page, other files, and a JSON record with their digests."""

    kind: str  # The page's title ends in "Paravox" and this word.
    record: str  # The name of the JSON file.
    fields: set[str]  # Some of its keys, by which an earlier one is known.
    usual: str = ""  # A pattern for the other files that are checked before the work.
    headers: Mapping[str, bytes] = field(default_factory=dict)  # Of files too long for a digest.

    @property
    def _signs(self) -> dict[str, bytes]:
        return {REPORT: f": Paravox {self.kind}</title>".encode(), **self.headers}

    def check(
        self,
        folder: Path,
        inputs: Sequence[Path],
        *,
        force: bool,
        names: Iterable[str] | None = None,
    ) -> None:
        """Raise `InputError` unless `save` can write these files here and lose nothing.

        Before the work the `names` are not known, so the usual ones are checked.
        """
        signs, digests = self._signs, self._recorded_digests(folder)
        if names is None:
            usual = re.compile(f"{REFERENCES}|{self.usual}")
            present = filter(usual.fullmatch, _files(folder))
            names = [self.record, *signs, *present]
        for part in (FIGURES, TABLES):
            require_writable(folder / part / REPORT)

        def is_earlier(path: Path) -> bool:
            if (name := path.relative_to(folder).as_posix()) in signs:
                with path.open("rb") as file:
                    return signs[name] in file.read(1000)
            return digests is not None and (
                name == self.record or digests.get(name) == _digest(path)
            )

        for name in names:
            check_output(folder / name, inputs, is_earlier, force=force)

    def save(
        self,
        folder: Path,
        record: object,
        write: Callable[[Path], object],
        inputs: Sequence[Path] = (),
        *,
        force: bool = False,
    ) -> Path:
        """Save a dataclass, and what `write` puts in an empty folder. Return the page's path.

        Earlier files stay until all the new ones are ready.
        """
        self.check(folder, inputs, force=force, names=())
        folder.mkdir(parents=True, exist_ok=True)
        with (
            blame_full_disk(folder),
            TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as temporary,
        ):
            write(Path(temporary))
            written = _files(Path(temporary))
            digests = {name: _digest(written[name]) for name in written if name not in self._signs}
            path = written[self.record] = Path(temporary, self.record)
            # A file name's undecodable bytes become escapes, which JSON reads back.
            path.write_text(to_json(record, digests), encoding="utf-8", errors="backslashreplace")
            self.check(folder, inputs, force=force, names=written)
            stale = self._left_by_earlier_run(folder, inputs, keep=set(written))
            replace_together({folder / name: path for name, path in written.items()}, remove=stale)
        return folder / REPORT

    def _recorded_digests(self, folder: Path) -> dict[str, str] | None:
        """Return the files that the record here lists, or None unless it is one of ours."""
        try:
            record = json.loads((folder / self.record).read_bytes())
            return dict(record["files"]) if self.fields <= set(record) else None
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def _left_by_earlier_run(
        self, folder: Path, inputs: Sequence[Path], keep: set[str]
    ) -> list[Path]:
        """Return the files that the record here lists, unless someone has changed them since."""
        digests = self._recorded_digests(folder) or {}
        return [
            path
            for name, path in _files(folder).items()
            if name in digests.keys() - keep
            and digests[name] == _digest(path)
            and not is_among(path, inputs)
        ]


def to_json(record: object, files: Mapping[str, str]) -> str:
    """Return a dataclass as strict JSON, with the digests of the `files` saved beside it."""
    fields = _plain({**vars(record), "files": files})
    return json.dumps(fields, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return value


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted(path for part in ("", FIGURES, TABLES) for path in (folder / part).glob("*"))
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
