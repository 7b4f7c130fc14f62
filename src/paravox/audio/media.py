"""Phone and video formats, through FFmpeg's libraries (the extra `media`)."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any, BinaryIO

import av
import numpy as np

from paravox.audio.decoder import (
    CallbackFile,
    UnsupportedError,
    cut_off,
    damaged,
    entry_point,
    signals_held,
)
from paravox.errors import InputError
from paravox.tables.cells import seconds

# Playlists and scripts are formats too, and would have FFmpeg open other files or addresses.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,"
    "mpegts,nistsphere,ogg,voc,w64,wav,wv",
    "protocol_whitelist": "none",
}
# Tags need not be UTF-8. PyAV 19 allows for that by itself, and no longer has the setting.
_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
# A header may count the padding of the first and last frames, which the decoder drops.
_PADDING_SECONDS, _PADDING_FRAMES = 0.15, 4096
_BLOCK_FRAMES = 1 << 15
_TRIMMED_FRAMES = 2  # A decoder may trim its first frames, whose timestamps then say little.
# Timestamps are rounded and may jitter. Beyond an hour, a jump in them is no pause.
_SHORTEST_GAP_S, _LONGEST_GAP_S = 0.05, 3600


class MediaDecoder:
    def __init__(self, file: BinaryIO) -> None:
        self._file: Any = CallbackFile(file)
        self._open()

    def _open(self) -> None:
        self._file.seek(0)
        with ExitStack() as opened, signals_held():
            try:
                container = av.open(self._file, "r", container_options=_OPTIONS, **_TAGS)
            except (av.FFmpegError, OSError, ValueError):
                raise UnsupportedError from None
            self._container = opened.enter_context(container)
            if not container.streams.audio:
                raise InputError("the file has no sound track.")
            self._stream = container.streams.audio[0]
            codec = self._stream.codec_context
            if codec is None or not codec.sample_rate or not codec.channels:
                raise UnsupportedError
            codec.thread_count = 1
            self.rate: int = codec.sample_rate
            self.channels: int = codec.channels
            self._frames_per_tick = float((self._stream.time_base or 0) * self.rate)
            length = self._announced_seconds()
            self.frames = round(length * self.rate) if length else None
            self._opened = opened.pop_all()

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        try:
            with signals_held():
                position, frames = self._decode_from(entry_point(first, self.rate))
                if position > first:  # The file's index is too coarse.
                    self.close()  # A seek to 0 may miss the first packet.
                    self._open()
                    position, frames = self._decode_from(0)
            arrays = self._as_arrays(frames, 0 if position else _TRIMMED_FRAMES)
            while last is None or position < last:
                with signals_held():
                    block = next(arrays, None)
                if block is None:
                    break
                stop = None if last is None else max(last - position, 0)
                if len(wanted := block[max(first - position, 0) : stop]):
                    yield wanted
                position += len(block)
            else:
                return
        except (av.FFmpegError, OSError, ValueError) as error:
            raise damaged(getattr(error, "strerror", None) or str(error)) from None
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
        frames_per_tick = self._frames_per_tick
        self._container.seek(stamp + int((entry - position) / frames_per_tick), stream=stream)
        _, later_stamp, frames = _settled(self._container.decode(stream))
        if later_stamp is None:
            return entry, iter(())
        return position + round((later_stamp - stamp) * frames_per_tick), frames

    def _as_arrays(self, frames: Iterator[av.AudioFrame], trimmed: int) -> Iterator[np.ndarray]:
        """Yield the sound in blocks, with silence where the timestamps leave a gap.

        A muted microphone or a lost connection leaves one, and times in a table count it.
        """
        to_float = av.AudioResampler(format="flt", frame_size=_BLOCK_FRAMES)
        due: int | None = None  # The position that the next frame's timestamp should have.
        for count, frame in enumerate(frames):
            if (frame.rate, frame.layout.nb_channels) != (self.rate, self.channels):
                raise InputError(
                    "its sample rate or channels change midway, as when recordings are joined. "
                    "Convert it to WAV or FLAC."
                )
            if count >= trimmed and frame.pts is not None:
                stamped = round(frame.pts * self._frames_per_tick)
                due = stamped if due is None else due
                if (gap := stamped - due) > _LONGEST_GAP_S * self.rate:
                    raise damaged(f"its timestamps jump by {gap / self.rate:,.0f} seconds")
                if gap > _SHORTEST_GAP_S * self.rate:
                    yield from self._arrays(to_float.resample(None))  # None flushes.
                    to_float = av.AudioResampler(format="flt", frame_size=_BLOCK_FRAMES)
                    for left in range(gap, 0, -_BLOCK_FRAMES):
                        yield np.zeros((min(left, _BLOCK_FRAMES), self.channels), np.float32)
                    due = stamped
            due = None if due is None else due + frame.samples
            yield from self._arrays(to_float.resample(frame))
        yield from self._arrays(to_float.resample(None))

    def _arrays(self, frames: list[av.AudioFrame]) -> list[np.ndarray]:
        return [frame.to_ndarray().reshape(-1, self.channels) for frame in frames]


def _settled(
    frames: Iterator[av.AudioFrame],
) -> tuple[int, int | None, Iterator[av.AudioFrame]]:
    """Skip the frames that may be trimmed. Return their length and the next stamp."""
    skipped = 0
    for count, frame in enumerate(frames):
        if count >= _TRIMMED_FRAMES and frame.pts is not None:
            return skipped, frame.pts, chain([frame], frames)
        skipped += frame.samples
    return skipped, None, frames
