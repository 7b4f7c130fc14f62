"""One table or manifest, which may be Lhotse's supervisions, with their recordings beside them."""

import json
from pathlib import Path

from paravox.corpus.layouts import Listing, embedded
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import MANIFEST_SUFFIXES, read_table, table_suffix
from paravox.tables.table import FILE_COLUMNS, Table


def read(path: Path, options: CorpusOptions) -> Listing:
    if found := embedded.read(path, options):
        return found
    table = read_table(path, options)
    is_lhotse = table_suffix(path) in MANIFEST_SUFFIXES and "recording_id" in table.columns
    if is_lhotse and not (options["file"] or table.find(*FILE_COLUMNS)):
        return _supervisions(path, table, options)
    return Listing(table, roots=(path.parent,), files=(path,))


def _supervisions(path: Path, table: Table, options: CorpusOptions) -> Listing:
    """Without a manifest of recordings, their ids are taken for the names of their files."""
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    if beside == path or not beside.is_file():
        return Listing(table, (path.parent,), (path,), file="recording_id")
    recordings = {row.get("id"): row for row in read_table(beside, options).rows()}
    files, channels = [], []
    for row, place in zip(table.rows(), table.places, strict=True):
        if (recording := recordings.get(row["recording_id"])) is None:
            raise InputError(f"{place}: the recording {row['recording_id']!r} is not in {beside}.")
        try:
            file, channel = _source(recording, json.loads(row.get("channel") or "0"))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{place}: {beside} has no one file for this supervision's channels. Paravox runs "
                "no commands and fetches nothing: save the audio as WAV or FLAC."
            ) from None
        files.append(file)
        channels.append(channel)
    table = table.with_columns({"file": files, "channel": channels})
    return Listing(table, (Path(), path.parent), (path, beside), file="file")


def _source(recording: dict[str, str], channel: int | list[int]) -> tuple[str, str]:
    """Return the file that holds a recording's channel, and which channel it is there."""
    if recording.get("sources"):
        sources = json.loads(recording["sources"])
    else:  # A list of one source has become columns.
        own = json.loads(recording["channels"])
        sources = [recording | {"channels": own if isinstance(own, list) else [own]}]
    for source in sources:
        held = source["channels"]
        if source["type"] == "file" and channel in (held, *held):
            return str(source["source"]), "" if channel == held else str(held.index(channel))
    raise KeyError(channel)
