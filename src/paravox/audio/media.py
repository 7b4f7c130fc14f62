"""Phone and video formats, through FFmpeg's libraries (the extra `media`)."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

import av
import numpy as np

from paravox.audio.decoder import (
    Encoded,
    UnsupportedError,
    cut_off,
    damaged,
    entry_point,
    open_encoded,
)
from paravox.audio.headers import check_last_ogg_page
from paravox.errors import InputError
from paravox.tables.cells import seconds

# Playlists and scripts are formats too, and would have FFmpeg open other files or addresses.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,"
    "mpegts,nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# A header may count the padding of the first and last frames, which the decoder drops.
_PADDING_SECONDS, _PADDING_FRAMES = 0.15, 4096
_BLOCK_FRAMES = 1 << 15


class MediaDecoder:
    def __init__(self, source: Encoded) -> None:
        with ExitStack() as opened:
            file = opened.enter_context(open_encoded(source))
            try:
                container = av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore")
            except (av.FFmpegError, OSError):
                raise UnsupportedError from None
            self._container = opened.enter_context(container)
            if not container.streams.audio:
                raise InputError("the file has no sound track.")
            self._stream = container.streams.audio[0]
            codec = self._stream.codec_context
            if codec is None or not codec.sample_rate or not codec.channels:
                raise UnsupportedError
            if container.format.name == "ogg":
                check_last_ogg_page(source)
            codec.thread_count = 1
            self.rate: int = codec.sample_rate
            self.channels: int = codec.channels
            length = self._announced_seconds()
            self.frames = round(length * self.rate) if length else None
            self._opened = opened.pop_all()

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        try:
            position, frames = self._decode_from(entry_point(first, self.rate))
            if position > first:  # The file's index is too coarse.
                self._container.seek(0)
                position, frames = self._decode_from(0)
            for block in self._as_arrays(frames):
                stop = None if last is None else max(last - position, 0)
                if len(wanted := block[max(first - position, 0) : stop]):
                    yield wanted
                position += len(block)
                if last is not None and position >= last:
                    return
        except (av.FFmpegError, OSError) as error:
            raise damaged(error.strerror or "no reason given") from None
        padding = max(_PADDING_SECONDS * self.rate, _PADDING_FRAMES)
        if self.frames is not None and self.frames - position > padding:
            raise cut_off(position / self.rate, self.frames / self.rate, "seconds")

    def close(self) -> None:
        self._opened.close()

    def _announced_seconds(self) -> float | None:
        stream, container = self._stream, self._container
        tick = float(stream.time_base or 0)
        match container.format.name.partition(",")[0]:
            case "aiff" | "ape" | "flac" | "mov" | "wv":
                return (stream.duration or 0) * tick
            case "avi" | "caf":  # Their `duration` shrinks with the file.
                return stream.frames * tick
            case "matroska":  # It gives the time at which this track ends, or the longest one.
                end = seconds(stream.metadata.get("DURATION", ""))
                if end is None and container.duration and len(container.streams) == 1:
                    end = container.duration / av.time_base
                return end and end - (stream.start_time or 0) * tick
        return None  # FFmpeg only guesses, from the bit rate or from what is left of the file.

    def _decode_from(self, entry: int) -> tuple[int, Iterator[av.AudioFrame]]:
        """Return a position near `entry`, and the decoded audio from there on."""
        stream = self._stream
        frames = self._container.decode(stream)
        if not entry or not stream.time_base:
            return 0, frames
        # Timestamps are shifted by the codec's delay, so learn by how much from the start.
        position, stamp, frames = _settled(frames)
        if stamp is None:
            return position, frames
        frames_per_tick = stream.time_base * self.rate
        self._container.seek(stamp + int((entry - position) / frames_per_tick), stream=stream)
        _, later_stamp, frames = _settled(self._container.decode(stream))
        if later_stamp is None:
            return entry, iter(())
        return position + round((later_stamp - stamp) * frames_per_tick), frames

    def _as_arrays(self, frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
        to_float = av.AudioResampler(format="flt", frame_size=_BLOCK_FRAMES)
        for frame in chain(frames, [None]):  # None flushes.
            if frame and (frame.rate, frame.layout.nb_channels) != (self.rate, self.channels):
                raise InputError(
                    "its sample rate or channels change midway, as when recordings are joined. "
                    "Convert it to WAV or FLAC."
                )
            for block in to_float.resample(frame):
                yield block.to_ndarray().reshape(-1, self.channels)


def _settled(
    frames: Iterator[av.AudioFrame],
) -> tuple[int, int | None, Iterator[av.AudioFrame]]:
    """Skip the first frames, which a decoder may trim. Return their length and the next stamp."""
    skipped = 0
    for count, frame in enumerate(frames):
        if count >= 2 and frame.pts is not None:
            return skipped, frame.pts, chain([frame], frames)
        skipped += frame.samples
    return skipped, None, frames
