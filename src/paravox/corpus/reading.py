"""From what the user names to a corpus."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paravox.corpus.clips import Clip, Corpus
from paravox.errors import unknown


def read_corpus(
    source: Any,
    *,
    label: str | None = None,
    file: str | None = None,
    speaker: str | None = None,
    partition: str | None = None,
    pattern: str | None = None,
    encoding: str = "utf-8",
    keep_missing: bool = False,
) -> Corpus:
    rows: list[dict[str, Any]]
    if not isinstance(source, str | Path):
        rows, root, source = source.astype(str).to_dict("records"), Path(), "the DataFrame"
    elif Path(source).is_dir():
        root = Path()
        paths = sorted(p for p in Path(source).rglob("*") if p.suffix in (".wav", ".flac"))
        rows = [{"file": str(path), "label": path.parent.name} for path in paths]
    else:
        with Path(source).open(encoding=encoding, newline="") as text:
            rows, root = list(csv.DictReader(text)), Path(source).parent
    if label and label not in rows[0]:
        raise unknown("column", label, rows[0], where=str(source))
    clips = tuple(
        Clip(
            row[file or "file"],
            root / row[file or "file"],
            float(row.get("start") or 0),
            float(row.get("end") or 0) or None,
            row.get((file or "file") if speaker == "none" else speaker or "speaker"),
            row.get(partition or "partition"),
            row[label] if label and row[label] not in ("", "?") else None,
            row,
        )
        for row in rows
    )
    return Corpus(clips, str(source), label)


def read_inputs(inputs: Sequence[str | Path], **options: Any) -> Corpus:
    clips: list[Clip] = []
    for source in inputs:
        if Path(source).is_dir() or Path(source).suffix == ".csv":
            clips += read_corpus(source, **options).clips
        else:
            clips.append(Clip(str(source), Path(source)))
    return Corpus(tuple(clips), ", ".join(map(str, inputs)), options.get("label"))
