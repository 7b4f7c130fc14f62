"""How a page plays a clip: by a link to its recording or, on request, from a copy inside it."""

import base64
import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote_from_bytes

import soundfile

from paravox.audio import RATE
from paravox.audio.clip import Clip
from paravox.audio.recording import Recording
from paravox.errors import InputError, MissingExtraError

LONGEST_EMBEDDED_S = 20
# What the usual browsers play, as libsndfile names it. A name such as .wav says too little.
_PLAYED_FORMATS = {"WAV", "WAVEX", "FLAC", "MP3", "OGG"}
_PLAYED_CODINGS = {"PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW", "ALAW"}
_PLAYED_CODINGS |= {"MPEG_LAYER_III", "VORBIS", "OPUS"}
_OTHER_PLAYED_FILES = {".aac", ".m4a", ".mp4", ".webm"}


@dataclass(frozen=True)
class Player:
    sources: tuple[str, ...] = ()  # Addresses, which a browser tries in turn.
    note: str = ""  # Why there are none, or what is cut.


def embedded(clip: Clip) -> Player:
    """Hold the clip's own stretch and channel, at 16 kHz as the systems heard it."""
    recording, file = Recording.of(clip), io.BytesIO()
    try:
        if is_cut := recording.seconds() > LONGEST_EMBEDDED_S:
            recording = replace(recording, end=clip.start + LONGEST_EMBEDDED_S)
        samples = recording.read().samples
    except (InputError, MissingExtraError):
        return Player(note="The recording could not be read.")
    soundfile.write(file, samples, RATE, format="FLAC")
    source = f"data:audio/flac;base64,{base64.b64encode(file.getvalue()).decode()}"
    return Player((source,), f"The first {LONGEST_EMBEDDED_S} s" if is_cut else "")


def linked(clip: Clip, folder: Path | None) -> Player:
    """Point to the recording from a page in `folder`, if a browser would play just that clip."""
    if folder is None:
        return Player(note="Save the report to hear it.")
    if obstacle := _obstacle(clip):
        return Player(note=obstacle)
    end = "" if clip.end is None else f",{clip.end:.3f}"
    stretch = f"#t={clip.start:.3f}{end}" if clip.start or end else ""
    # A browser follows ../ by the address, which may or may not lead through a symbolic link.
    addresses = (_address(clip.path, start) for start in (folder.resolve(), folder))
    return Player(tuple(dict.fromkeys(address + stretch for address in addresses)))


def _obstacle(clip: Clip) -> str | None:
    try:
        with clip.path.open("rb") as file:
            header = soundfile.info(file)
        is_played = header.format in _PLAYED_FORMATS and header.subtype in _PLAYED_CODINGS
        is_mono = header.channels == 1
    except (soundfile.LibsndfileError, TypeError):  # The second is for a name that ends in .raw.
        is_played, is_mono = clip.path.suffix.lower() in _OTHER_PLAYED_FILES, False
    except (OSError, ValueError):
        return "The recording was not found."
    if not is_played:
        return "Browsers do not play its format. Add --embed-audio."
    if clip.channel is not None and not is_mono:
        return "Browsers do not play one channel. Add --embed-audio."
    return None


def _address(path: Path, folder: Path) -> str:
    try:
        relative = Path(os.path.relpath(path, folder))
    except ValueError:  # It is on another drive.
        return path.as_uri()
    return quote_from_bytes(os.fsencode(relative.as_posix()))
