"""The files of annotation editors and of diarisation, as tiers of labelled intervals."""

import codecs
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import read_lines, read_text
from paravox.tables.cells import is_audio_name, number, trimmed
from paravox.text import count

logger = logging.getLogger(__name__)

_TIME = r"-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?"
_AUDACITY_LINE = re.compile(rf"\s*({_TIME}) *\t *({_TIME}) *(?:\t(.*))?")
_INTERVALS_DECLARED = re.compile(r'"IntervalTier"\s*\n.*\n.*\n.*\n\D*(\d+)')
_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


class Interval(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str = ""
    channel: int | None = None
    media: tuple[str, ...] = ()  # The recordings that the file names, from where it lies.


Tiers = dict[str, list[Interval]]


def is_annotation(path: Path, options: CorpusOptions) -> bool:
    """Audacity's `.txt` differs from a table in that it starts with two times."""
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in READERS
    with suppress(OSError, LookupError):
        with path.open(encoding=options["encoding"], errors="replace") as file:
            start = file.read(200).lstrip("\ufeff \r\n")
        return _AUDACITY_LINE.fullmatch(start.partition("\n")[0]) is not None
    return False


def read_tiers(path: Path, options: CorpusOptions) -> Tiers:
    """Return the intervals that have a text. Points are left out."""
    tiers = {}
    for name, intervals in READERS[path.suffix.lower()](path, options).items():
        texts = trimmed([interval.text for interval in intervals])
        tiers[name] = [
            i._replace(text=text) for i, text in zip(intervals, texts, strict=True) if text
        ]
    return tiers


def _read_textgrid(path: Path, options: CorpusOptions) -> Tiers:
    from praatio.utilities.textgrid_io import parseTextgridStr

    with path.open("rb") as file:  # Praat writes UTF-16 as soon as a label needs it.
        is_wide = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    text = read_text(path, {"encoding": "utf-16"} if is_wide else options)
    # praatio drops a last line without its end, and a start's minus; and it takes no exponents.
    text = re.sub(r"\r\n?", "\n", text) + "\n"
    text = re.sub(
        r"(?m)(xm(?:in|ax) = )([\d.]+e-\d+) *$", lambda m: f"{m[1]}{float(m[2]):.9f}", text
    )
    text = re.sub(r"(?m)(xmin = )-[\d.e-]+ *$", r"\g<1>0", text)
    tiers: Tiers = {}
    try:
        for tier in parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]:
            if tier["class"] == "IntervalTier":
                name = tier["name"] + (f" {len(tiers) + 1}" if tier["name"] in tiers else "")
                tiers[name] = [Interval(float(a), float(b), said) for a, b, said in tier["entries"]]
    except Exception:  # praatio lets through whatever its parsing runs into.
        raise InputError(
            f"{path}: it cannot be read as a TextGrid. In Praat, use 'Save as text file'."
        ) from None
    declared = sum(map(int, _INTERVALS_DECLARED.findall(text)))
    if (found := sum(map(len, tiers.values()))) < declared:
        raise InputError(f"{path}: it is cut off, with {found} of its {declared} intervals.")
    return tiers


def _read_elan(path: Path, options: CorpusOptions) -> Tiers:
    from pympi import Elan

    document = Elan.Eaf()
    document.remove_tier("default")
    document.adocument[_SCHEMA] = ""  # Files need not name their schema, but pympi deletes it.
    try:
        Elan.parse_eaf(path, document, suppress_version_warning=True)
        media = _linked_media(path, document.media_descriptors)
        origin = min(media.values(), default=0)
        tiers = {}
        for name, (aligned, referring, about, _) in document.tiers.items():
            texts = {key: own[2] for key, own in aligned.items()}
            texts |= {key: own[1] for key, own in referring.items()}
            spans: dict[tuple[int, int], list[str]] = {}
            for key, text in texts.items():  # The parts of a subdivision share their parent's time.
                if None not in (span := _aligned(document, key)):
                    spans.setdefault(span, []).append(text)
            speaker = about.get("PARTICIPANT") or ""
            tiers[name] = [
                Interval(
                    (origin + a) / 1000,
                    (origin + b) / 1000,
                    " ".join(own),
                    speaker,
                    None,
                    (*media,),
                )
                for (a, b), own in sorted(spans.items())
            ]
            if untimed := len(texts) - sum(map(len, spans.values())):
                logger.warning(
                    "%s: %s of %r had no times.", path, count(untimed, "annotation"), name
                )
    except Exception:  # pympi raises plain Exception.
        raise InputError(f"{path}: it cannot be read as an ELAN file. Save it again.") from None
    return tiers


def _aligned(document: Any, key: str) -> Any:
    """Return the start and end of an annotation, or of the one that it refers to."""
    aligned, referring, *_ = document.tiers[document.annotations[key]]
    if key not in aligned:
        return _aligned(document, referring[key][0])
    return document.timeslots[aligned[key][0]], document.timeslots[aligned[key][1]]


def _linked_media(path: Path, descriptors: list[dict[str, str]]) -> dict[str, int]:
    """Return each recording's name, and the millisecond in it at which the annotation starts."""
    sounds = [one for one in descriptors if one.get("MIME_TYPE", "").startswith("audio")]
    media = {}
    for one in sounds or descriptors[:1]:
        name = unquote(one.get("RELATIVE_MEDIA_URL") or one["MEDIA_URL"]).removeprefix("./")
        if not (path.parent / name).is_file():
            name = re.split(r"[\\/]", name)[-1]
        media[name] = int(one.get("TIME_ORIGIN", 0))
    # A recording that was renamed with its annotation is found by that name.
    if len(media) == 1 and not (path.parent / min(media)).is_file():
        namesakes = (other.name for other in path.parent.glob("*") if other.stem == path.stem)
        if renamed := min(filter(is_audio_name, namesakes), default=""):
            return {renamed: min(media.values())}
    return media


def _read_audacity(path: Path, options: CorpusOptions) -> Tiers:
    intervals, points = [], 0
    for place, line in read_lines(path, options):
        if line.startswith("\\"):  # It gives the frequencies of the label above.
            continue
        if not (match := _AUDACITY_LINE.fullmatch(line)):
            raise InputError(
                f"{place}: expected a start, an end and a label, with tabs between them, as "
                "Audacity exports them."
            )
        start, end = (float(time.replace(",", ".")) for time in match.group(1, 2))
        if start == end:
            points += 1
        else:
            intervals.append(Interval(start, end, match[3] or ""))
    if points:
        logger.warning("%s: %s marked a point, and gave no clip.", path, count(points, "label"))
    return {"label": intervals}


def _read_rttm(path: Path, options: CorpusOptions) -> Tiers:
    turns = []
    for place, line in read_lines(path, options):
        if (fields := line.split())[0] != "SPEAKER":
            continue
        _, file, channel, *times, _, _, speaker = (fields + [""] * 8)[:8]
        start, length = map(number, times)
        if start is None or length is None or not speaker:
            raise InputError(
                f"{place}: expected SPEAKER, a file, a channel, a start, a duration, two more "
                "fields and a speaker."
            )
        # Channels count from 1. Programs that know of none write 0 or <NA>.
        own = {"A": 1, "B": 2}.get(channel) or int(number(channel) or 0)
        end = round(start + length, 9)
        turns.append(Interval(start, end, speaker, speaker, own - 1 if own > 0 else None, (file,)))
    return {"speaker": turns}


READERS: dict[str, Callable[[Path, CorpusOptions], Tiers]] = {
    ".textgrid": _read_textgrid,
    ".eaf": _read_elan,
    ".txt": _read_audacity,
    ".rttm": _read_rttm,
}
