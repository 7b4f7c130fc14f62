"""A recording, wherever its samples are, read whole or in blocks."""

import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paravox.audio.arrays import ArrayDecoder, Signal
from paravox.audio.clip import Clip
from paravox.audio.decoder import Decoder, Encoded, UnsupportedError, open_encoded
from paravox.audio.headers import Headers
from paravox.audio.samples import RATE, Audio, checked_rate, convert, join
from paravox.audio.sndfile import SndfileDecoder
from paravox.errors import (
    InputError,
    MissingExtraError,
    TooLongError,
    UnreadableAudioError,
    require,
)

# The longest clip that `read` holds in memory: 0.9 GB at 16 kHz. Above 48 kHz it is shorter.
MOST_SECONDS = 4 * 3600
_MOST_SAMPLES = MOST_SECONDS * 48000
# Annotations round their times, so a segment may end this long after its file does, as in Kaldi.
OVERSHOOT_S = 0.5
_OTHER_TIMES = (
    "If the times are not seconds, add --time-unit ms or samples; "
    "if the clips are already cut, --start none."
)
# Under `max_seconds`: a file with more samples a second, over all channels, must be shorter.
_LIMITED_RATE, _LIMITED_CHANNELS = 96_000, 8
_USUAL_BYTES_PER_S = 20_000  # Of FLAC at 16 kHz.


@dataclass(frozen=True, slots=True)
class Header:
    rate: int
    channels: int
    seconds: float | None  # Of the segment. None: only decoding can tell.


@dataclass(frozen=True, eq=False)
class Recording:
    """A file, a file's bytes or an array; all of it or a segment; one channel or their mean.

    The same samples give the same values, whatever holds them. Errors start with `name`.

    >>> Recording(Signal(np.array([0, 16384, -32768], np.int16), 16000)).read().samples
    array([ 0. ,  0.5, -1. ], dtype=float32)
    """

    source: Encoded | Signal
    file: str = "signal"  # What its rows are called.
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    clip: Clip | None = None  # Its row, if it comes from a corpus.
    place: int = 0  # Among a corpus's clips, for work that is done on only some of them.
    max_seconds: float | None = None  # For audio from strangers: more is refused.

    @classmethod
    def of(cls, clip: Clip) -> "Recording":
        return cls(clip.path, clip.file, clip.start, clip.end, clip.channel, clip)

    @property
    def name(self) -> str:
        return self.clip.name if self.clip else self.file

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    def file_time(self, seconds: float) -> float:
        """Turn a time in the segment into one in its file, rounded so that 0.1 + 0.2 gives 0.3."""
        return round(self.start + float(seconds), 9)

    def read(self, rate: int | None = RATE) -> Audio:
        """Return the samples at `rate`, or for None at their own."""
        with self._opened() as decoder:
            rate = rate or decoder.rate
            blocks = self._segment(decoder, most_seconds=min(MOST_SECONDS, _MOST_SAMPLES / rate))
            clipped: set[bool] = set()
            mono = convert(blocks, decoder.rate, rate, self.channel, lambda: clipped.add(True))
            return Audio(join(mono), rate, decoder.rate, any(clipped))

    def blocks(
        self, rate: int | None = RATE, on_clipping: Callable[[], object] = lambda: None
    ) -> Iterator[np.ndarray]:
        """Yield the samples of `read` in blocks, for a recording of any length.

        A fault that only decoding can show is raised after the blocks before it.
        """
        with self._opened() as decoder:
            rate = rate or decoder.rate
            yield from convert(
                self._segment(decoder), decoder.rate, rate, self.channel, on_clipping
            )

    def probe(self) -> Header:
        """Return what the header says, without decoding."""
        with self._opened() as decoder:
            first, last = self._bounds(decoder)
            if (frames := decoder.frames) is not None:
                last = min(last or frames, frames)
            seconds = None if last is None else (last - first) / decoder.rate
            return Header(decoder.rate, decoder.channels, seconds)

    def seconds(self) -> float:
        """Return the length. Only a file that does not give it is decoded."""
        header = self.probe()
        return header.seconds or sum(map(len, self.blocks(None))) / header.rate

    def rough_seconds(self) -> float:
        """Guess the length without opening anything."""
        if self.end is not None:
            return self.end - self.start
        with suppress(OSError, ValueError):
            if isinstance(self.source, Signal):
                return np.size(self.source.array) / self.source.sampling_rate
            return _size(self.source) / _USUAL_BYTES_PER_S
        return 0.0

    @contextmanager
    def _opened(self) -> Iterator[Decoder]:
        try:
            with ExitStack() as opened:
                decoder = self._decoder(opened)
                opened.callback(decoder.close)
                checked_rate(decoder.rate)
                self._check_limit(decoder, decoder.frames or 0)
                yield decoder
        except (MissingExtraError, TooLongError) as error:
            raise error.about(self.name) from None
        except InputError as error:
            raise UnreadableAudioError(str(error)).about(self.name) from None
        except OSError as error:
            reason = f"it cannot be read ({error.strerror})."
            if isinstance(error, FileNotFoundError) and self.path:
                reason = f"there is no such file at {self.path.absolute()}."
            raise UnreadableAudioError(reason).about(self.name) from None

    def _decoder(self, opened: ExitStack) -> Decoder:
        if isinstance(self.source, Signal):
            return ArrayDecoder(self.source, self.channel)
        if not (size := _size(self.source)):
            is_file = not self.path or self.path.is_file()
            raise InputError(
                "the file is empty." if is_file else "it is a folder, pipe or device, not a file."
            )
        file = opened.enter_context(open_encoded(self.source))
        headers = Headers(file, size)
        headers.check()
        if (end := headers.ogg_end or size) < size:  # Opus decoders trip over what follows.
            return replace(self, source=file.read(end))._decoder(opened)
        try:
            return SndfileDecoder(file, headers)
        except UnsupportedError as refusal:
            reason = str(refusal).removeprefix("Error : ").rstrip(".")
        require(
            "av", f"the base install cannot read it ({reason}). Reading phone and video formats"
        )
        from paravox.audio.media import MediaDecoder

        try:
            return MediaDecoder(file)
        except UnsupportedError:
            raise InputError(
                f"it is not audio in a known format, or it is damaged ({reason}). "
                "If it plays elsewhere, convert it to WAV or FLAC."
            ) from None

    def _check_limit(self, decoder: Decoder, frames: int) -> None:
        """A small file can decode to hours, or to hundreds of channels."""
        if self.max_seconds is None:
            return
        if decoder.channels > _LIMITED_CHANNELS:
            raise TooLongError(f"it has more than {_LIMITED_CHANNELS} channels, the limit here.")
        seconds = self.max_seconds * min(1, _LIMITED_RATE / decoder.rate / decoder.channels)
        if frames > seconds * decoder.rate:
            raise TooLongError(f"it lasts over {seconds:.0f} s, the limit here. Send it in parts.")

    def _bounds(self, decoder: Decoder) -> tuple[int, int | None]:
        first = round(self.start * decoder.rate)
        last = None if self.end is None else round(self.end * decoder.rate)
        if first < 0 or (last is not None and last <= first):
            raise InputError("the segment must start at 0 s or later, and end after its start.")
        if decoder.frames is not None:
            _check_within_file(first, last, decoder.frames, decoder.rate)
        return first, last

    def _segment(self, decoder: Decoder, most_seconds: float = np.inf) -> Iterator[np.ndarray]:
        first, last = self._bounds(decoder)
        _check_length(((last or decoder.frames or first) - first) / decoder.rate, most_seconds)
        position = first
        for block in decoder.blocks(first, last):
            position += len(block)
            self._check_limit(decoder, position)
            _check_length((position - first) / decoder.rate, most_seconds)
            yield block
        if position == first > 0:
            raise InputError(f"the segment starts after the file ends. {_OTHER_TIMES}")
        _check_within_file(first, last, position, decoder.rate)


def _size(source: Encoded) -> int:
    """Return the number of bytes, or 0 for a path that is not a plain file."""
    if isinstance(source, bytes):
        return len(source)
    try:
        status = source.stat()
    except ValueError:  # A NUL in the name, or a character that file names here cannot hold.
        raise FileNotFoundError from None
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _check_within_file(first: int, last: int | None, frames: int, rate: int) -> None:
    if first >= frames > 0 or (last is not None and last > frames + OVERSHOOT_S * rate):
        raise InputError(
            f"the segment does not lie within the file, which ends at {frames / rate:.3f} s. "
            + _OTHER_TIMES
        )


def _check_length(seconds: float, most_seconds: float) -> None:
    if seconds > most_seconds:
        raise InputError(
            f"it is said to last {seconds / 3600:,.1f} hours, and a clip may last "
            f"{most_seconds / 3600:.2g}. If that length is true, analyse it in windows "
            "(--window) or list segments of it in a table."
        )
