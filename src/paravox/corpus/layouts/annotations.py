"""Annotations beside their recordings: TextGrid, ELAN, Audacity and RTTM files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paravox.corpus.layouts import Listing
from paravox.corpus.paths import Located, locate, spelled
from paravox.corpus.roles import with_files
from paravox.errors import InputError, unknown
from paravox.options import CorpusOptions
from paravox.tables.cells import as_text, is_audio_name
from paravox.tables.table import Table, find_column, match_columns
from paravox.tables.tiers import Interval, Tiers, is_annotation, read_tiers
from paravox.text import listing

_TIER = "tier"  # The column that tells a clip's tier, for files with a tier per speaker.


def read(path: Path, options: CorpusOptions) -> Listing | None:
    if not (path.is_file() and is_annotation(path, options)):
        return None
    return listing_of(path.parent, {path.name: read_tiers(path, options)}, options, str(path))


def listing_of(
    folder: Path, files: dict[str, Tiers], options: CorpusOptions, source: str
) -> Listing:
    """Each interval of the chosen tiers is a clip. The other tiers give it columns."""
    chosen = _chosen(source, files, options)
    label = chosen[0] if len(chosen) == 1 else options["label"] or "label"
    rows, places, blank = [], [], []
    for name, tiers in files.items():
        stem = spelled(name.rpartition(".")[0])
        if not any(tiers.get(tier) for tier in chosen):
            blank.append(stem)
        for tier in filter(tiers.__contains__, chosen):
            others = {
                other: _covering(tiers[tier], tiers[other]) for other in tiers.keys() - chosen
            }
            for at, one in enumerate(tiers[tier]):
                row = {other: texts[at] for other, texts in sorted(others.items())}
                if one.speaker and not row.get("speaker"):
                    row["speaker"] = one.speaker
                row[label] = one.text
                if len(chosen) > 1:
                    row[_TIER] = tier
                row |= {"file": _recording(folder, stem, one.media, options), "annotation": stem}
                row |= {"start": as_text(one.start), "end": as_text(one.end)}
                if one.channel is not None:
                    row["channel"] = str(one.channel)
                rows.append(row)
                places.append(f"{folder / name}, {tier!r} at {one.start:g} s")
    table, column = with_files(Table.of_rows(source, rows, places), options)
    paths, missing = locate(table.columns[column], [folder], options["audio_root"])
    full = {n: n if is_audio_name(n) or n in missing else n + paths[n].suffix for n in paths}
    empty, lost = locate(blank, [folder], options["audio_root"])
    columns = {name: cells for name, cells in table.columns.items() if name != "annotation"}
    return Listing(
        Table(source, columns | {"file": [full[name] for name in table.columns[column]]}, places),
        roots=(folder,),
        files=tuple(folder / name for name in files),
        label=label,
        file="file",
        located=Located({full[name]: path for name, path in paths.items()}, missing),
        without_intervals=tuple((n + one.suffix, one) for n, one in empty.items() if n not in lost),
    )


def _chosen(source: str, files: dict[str, Tiers], options: CorpusOptions) -> list[str]:
    known = list(dict.fromkeys(name for tiers in files.values() for name in tiers if tiers[name]))
    if not known:
        raise InputError(f"{source}: no interval has a label, so there are no clips.")
    label = options["label"]
    if label and (named := find_column(known, label) or match_columns(known, label)):
        return sorted(named, key=known.index)
    speaker = options["speaker"] or "speaker"
    # Beside its predictions, Paravox writes a tier of warnings.
    others = "warning", *find_column(known, speaker)
    rest = [name for name in known if name not in others] or known
    if len(rest) == 1 or (speaker == _TIER and not label):
        return rest
    if label:
        raise unknown("tier", label, known, where=source)
    if own := find_column(rest, "label"):
        return own
    raise InputError(
        f"{source}: the tiers are {listing(map(repr, known), most=20)}. Name the one whose "
        "intervals are the clips with --label, or say --speaker tier if each is a speaker's."
    )


def _covering(clips: Sequence[Interval], others: Sequence[Interval]) -> list[str]:
    """Return the text that lies over most of each clip, or over the only part that has any."""
    others = sorted(others, key=lambda other: other.start)
    starts = np.array([other.start for other in others])
    reach = np.maximum.accumulate([other.end for other in others] or [0.0])
    texts = []
    for clip in clips:
        shares: Counter[str] = Counter()
        for other in others[reach.searchsorted(clip.start) : starts.searchsorted(clip.end)]:
            overlap = min(clip.end, other.end) - max(clip.start, other.start)
            shares[other.text] += round(1000 * max(overlap, 0))
        text, most = max(shares.items(), key=lambda pair: pair[1], default=("", 0))
        texts.append(text if 2 * most > shares.total() else "")
    return texts


def _recording(folder: Path, stem: str, media: Sequence[str], options: CorpusOptions) -> str:
    """Return the recording that the annotation names, or else the one that has its own name."""
    home, slash, own = stem.rpartition("/")
    if len(media) > 1 and not options["file"]:
        raise InputError(
            f"{folder / stem}: it annotates {listing(media)}. Name the one to read, as in "
            "--file '{annotation}_left.wav'."
        )
    return home + slash + (media[0] if media else own)
