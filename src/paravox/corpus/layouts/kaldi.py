"""Kaldi data directories: `wav.scp`, `segments`, and two-column files such as `utt2spk`."""

import re
from pathlib import Path
from typing import NamedTuple

from paravox.corpus.layouts import Listing
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import read_lines
from paravox.tables.table import ExpectedColumns, Table

# A command's output, standard input, or an offset into an archive.
_NOT_A_FILE = re.compile(r"^\||\|$|^-$|:\d+(\[.*\])?$")
_STRUCTURE = ("wav.scp", "segments", "utt2spk", "reco2file_and_channel")
_BOOKKEEPING = {"spk2utt", "utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq"}


class _Entry(NamedTuple):
    value: str
    place: str


def read(path: Path, options: CorpusOptions) -> Listing | None:
    if path.name != "wav.scp" and not (path / "wav.scp").is_file():
        return None
    folder = path if path.is_dir() else path.parent
    utterances = _utterances(folder, options)
    if not utterances:
        raise InputError(f"{folder}: the Kaldi directory lists no utterances.")
    rows, places = zip(*utterances.values(), strict=True)
    table = Table.of_rows(str(path), rows, places)
    ids = list(utterances)

    def column(file: Path, keys: list[str]) -> list[str]:
        entries = _entries(file, options)
        return [entries[key].value if key in entries else "" for key in keys]

    speakers = column(folder / "utt2spk", ids) if (folder / "utt2spk").is_file() else ids
    # By Kaldi's convention, an utterance stands for its own speaker when that is not known.
    columns = {} if speakers == ids else {"speaker": speakers}
    column_files = _column_files(folder, options)
    for name, file in column_files.items():
        columns[name] = column(file, speakers if file.name.startswith("spk2") else ids)
    return Listing(
        table.with_columns(columns),
        roots=(Path(), folder),
        files=(*(folder / name for name in _STRUCTURE), *column_files.values()),
        advice=" In a Kaldi directory, a column is a file of utterance ids and values, "
        "such as utt2emo.",
    )


def _column_files(folder: Path, options: CorpusOptions) -> dict[str, Path]:
    """Name utt2emo's column `emo`, unless the user asked for it by the file's name or path."""
    asked = {
        name: file
        for name in ExpectedColumns.of(options).also
        for file in (Path(name), folder / name)
        if file.is_file()
    }
    found = {
        file.name[4:]: file
        for file in sorted([*folder.glob("spk2?*"), *folder.glob("utt2?*")])
        if file.is_file() and not file.suffix and file.name not in {"utt2spk", *_BOOKKEEPING}
    }
    return {name: file for name, file in found.items() if file not in asked.values()} | asked


def _utterances(folder: Path, options: CorpusOptions) -> dict[str, tuple[dict[str, str], str]]:
    recordings = _entries(folder / "wav.scp", options)
    for source, place in recordings.values():
        if not source or _NOT_A_FILE.search(source):
            raise InputError(
                f"{place}: {source[:80]!r} is not an audio file. Paravox runs no commands and "
                "reads no archives: save the audio as WAV or FLAC, and put its path here."
            )
    channels = _channels(folder / "reco2file_and_channel", options)
    if not (folder / "segments").is_file():
        return {
            key: ({"file": source} | channels.get(key, {}), place)
            for key, (source, place) in recordings.items()
        }
    utterances = {}
    for key, (value, place) in _entries(folder / "segments", options).items():
        if len(fields := value.split()) not in (1, 3, 4):
            raise InputError(f"{place}: expected an utterance, a recording, a start and an end.")
        recording, start, end, channel = (*fields, "", "", "")[:4]  # No times: all of it.
        if recording not in recordings:
            raise InputError(f"{place}: the recording {recording!r} is not in wav.scp.")
        row = {"file": recordings[recording].value, "start": start, "end": end}
        own = {"channel": channel} if channel else channels.get(recording, {})
        utterances[key] = row | own, place
    return utterances


def _channels(path: Path, options: CorpusOptions) -> dict[str, dict[str, str]]:
    """Return each recording's cell. NIST's scoring calls the first channel A or 1."""
    entries = _entries(path, options) if path.is_file() else {}
    for value, place in entries.values():
        if len(value.split()) != 2:
            raise InputError(f"{place}: expected a recording, a file and a channel.")
    names = {key: value.split()[1] for key, (value, _) in entries.items()}
    first = 0 if "0" in names.values() else 1
    numbered = {str(number + first): str(number) for number in range(64)}
    return {key: {"channel": numbered.get(name, name)} for key, name in names.items()}


def _entries(path: Path, options: CorpusOptions) -> dict[str, _Entry]:
    """Return the rest of each line by its first word."""
    entries: dict[str, _Entry] = {}
    for place, line in read_lines(path, options):
        key, *rest = line.split(maxsplit=1)
        entry = _Entry("".join(rest).strip(), place)
        if (earlier := entries.setdefault(key, entry)).value != entry.value:
            raise InputError(
                f"{place}: {key!r} has another value in {earlier.place}. Each id may stand once."
            )
    return entries
