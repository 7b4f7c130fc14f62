"""Reading a clip, whole or in blocks."""

import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paravox.audio.decoder import Decoder, UnsupportedError
from paravox.audio.samples import RATE, Audio, checked_rate, convert, join
from paravox.audio.sndfile import SndfileDecoder
from paravox.corpus import Clip
from paravox.errors import InputError, require

# The longest clip that `read` holds in memory: 0.9 GB at 16 kHz. Above 48 kHz it is shorter.
MOST_SECONDS = 4 * 3600
_MOST_SAMPLES = MOST_SECONDS * 48000

# Annotations round their times, so a segment may end this long after its file does, as in Kaldi.
_OVERSHOOT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Header:
    rate: int
    channels: int
    seconds: float  # Of the clip, which may be a segment.


def read(clip: Clip, *, rate: int | None = RATE, channel: int | None = None) -> Audio:
    """Return a clip at `rate` (None: its own), as the mean of its channels or one of them.

    Raises `InputError`, with a message that starts with the clip's name.
    """
    with _opened(clip) as decoder:
        rate = decoder.rate if rate is None else checked_rate(rate)
        blocks = _segment(decoder, clip, most_seconds=min(MOST_SECONDS, _MOST_SAMPLES / rate))
        return Audio(join(convert(blocks, decoder.rate, rate, channel)), rate, decoder.rate)


def stream(
    clip: Clip, *, rate: int | None = RATE, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Yield the samples of `read` in blocks, for a clip of any length.

    A fault that only decoding can show raises `InputError` after the blocks before it.
    """
    with _opened(clip) as decoder:
        rate = decoder.rate if rate is None else checked_rate(rate)
        yield from convert(_segment(decoder, clip), decoder.rate, rate, channel)


def probe(clip: Clip) -> Header:
    """Return what the header says. Only a file that gives no length is decoded."""
    with _opened(clip) as decoder:
        if decoder.frames is None:
            frames = sum(map(len, _segment(decoder, clip)))
        else:
            first, last = _bounds(clip, decoder)
            frames = min(last or decoder.frames, decoder.frames) - first
        return Header(decoder.rate, decoder.channels, frames / decoder.rate)


@contextmanager
def _opened(clip: Clip) -> Iterator[Decoder]:
    try:
        with closing(_decoder(clip.path)) as decoder:
            checked_rate(decoder.rate)
            yield decoder
    except InputError as error:
        raise InputError(f"{clip.name}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{clip.name}: there is no such file at {clip.path.absolute()}.") from None
    except OSError as error:
        raise InputError(f"{clip.name}: it cannot be read ({error.strerror}).") from None


def _decoder(path: Path) -> Decoder:
    try:
        status = path.stat()
    except ValueError:  # A NUL in the name, or a character that file names here cannot hold.
        raise FileNotFoundError from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is a folder, pipe or device, not a file.")
    if status.st_size == 0:
        raise InputError("the file is empty.")
    try:
        return SndfileDecoder(path, status.st_size)
    except UnsupportedError as refusal:
        reason = str(refusal).removeprefix("Error : ").rstrip(".")
    require("av", f"the base install cannot read it ({reason}). Reading phone and video formats")
    from paravox.audio.media import MediaDecoder

    try:
        return MediaDecoder(path)
    except UnsupportedError:
        raise InputError(
            f"it is not audio in a known format, or it is damaged ({reason}). "
            "If it plays elsewhere, convert it to WAV or FLAC."
        ) from None


def _bounds(clip: Clip, decoder: Decoder) -> tuple[int, int | None]:
    first = round(clip.start * decoder.rate)
    last = None if clip.end is None else round(clip.end * decoder.rate)
    if first < 0 or (last is not None and last <= first):
        raise InputError("the segment must start at 0 s or later, and end after its start.")
    if decoder.frames is not None:
        _check_within_file(first, last, decoder.frames, decoder.rate)
    return first, last


def _segment(decoder: Decoder, clip: Clip, most_seconds: float = np.inf) -> Iterator[np.ndarray]:
    first, last = _bounds(clip, decoder)
    _check_length(((last or decoder.frames or first) - first) / decoder.rate, most_seconds)
    position = first
    for block in decoder.blocks(first, last):
        position += len(block)
        _check_length((position - first) / decoder.rate, most_seconds)
        yield block
    if position == first > 0:
        raise InputError("the segment starts after the file ends. Are the times in seconds?")
    _check_within_file(first, last, position, decoder.rate)


def _check_within_file(first: int, last: int | None, frames: int, rate: int) -> None:
    if first >= frames > 0 or (last is not None and last > frames + _OVERSHOOT_SECONDS * rate):
        raise InputError(
            f"the segment does not lie within the file, which ends at {frames / rate:.3f} s. "
            "Are the times in seconds?"
        )


def _check_length(seconds: float, most_seconds: float) -> None:
    if seconds > most_seconds:
        raise InputError(
            f"it is said to last {seconds / 3600:,.1f} hours, and a clip may last "
            f"{most_seconds / 3600:.2g}. If that length is true, analyse it in windows "
            "(--window) or list segments of it in a table."
        )
