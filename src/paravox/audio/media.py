"""Phone and video formats, through FFmpeg's libraries (the extra `media`)."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import av
import numpy as np

from paravox.audio.decoder import UnsupportedError, cut_off, damaged, entry_point
from paravox.audio.headers import check_last_ogg_page
from paravox.corpus.cells import seconds
from paravox.errors import InputError

# Playlists and scripts are formats too, and would have FFmpeg open other files or addresses.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,"
    "mpegts,nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# In the others, the length is a guess from the bit rate, or what is left of the file.
_FORMATS_WITH_A_LENGTH = {"aiff", "ape", "caf", "flac", "matroska", "mov", "wv"}
_CODEC_PADDING_SECONDS = 0.15
_BLOCK_FRAMES = 1 << 15


class MediaDecoder:
    def __init__(self, path: Path) -> None:
        with ExitStack() as opened:
            file = opened.enter_context(path.open("rb"))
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
                check_last_ogg_page(path)
            codec.thread_count = 1
            self.rate: int = codec.sample_rate
            self.channels: int = codec.channels
            length = self._announced_seconds()
            self.frames = round(length * self.rate) if length else None
            self._opened = opened.pop_all()

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        try:
            position, frames = self._decode_from(entry_point(first, self.rate))
            for block in self._as_arrays(frames):
                stop = None if last is None else max(last - position, 0)
                if len(wanted := block[max(first - position, 0) : stop]):
                    yield wanted
                position += len(block)
                if last is not None and position >= last:
                    return
        except (av.FFmpegError, OSError) as error:
            raise damaged(error.strerror or "no reason given") from None
        if self.frames is not None and self.frames - position > _CODEC_PADDING_SECONDS * self.rate:
            raise cut_off(position / self.rate, self.frames / self.rate, "seconds")

    def close(self) -> None:
        self._opened.close()

    def _announced_seconds(self) -> float | None:
        stream, container = self._stream, self._container
        if _FORMATS_WITH_A_LENGTH.isdisjoint(container.format.name.split(",")):
            return None
        if container.format.name == "caf":  # Here the duration follows the size of the file.
            return stream.frames / self.rate
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        # Matroska gives the time at which a track ends, or only that of the longest track.
        end = seconds(stream.metadata.get("DURATION", ""))
        if end is None and container.duration and len(container.streams) == 1:
            end = container.duration / av.time_base
        return end and end - float((stream.start_time or 0) * (stream.time_base or 0))

    def _decode_from(self, entry: int) -> tuple[int, Iterator[av.AudioFrame]]:
        """Return a position no later than `entry`, and the decoded audio from there on."""
        stream = self._stream
        if not entry or not stream.time_base:
            return 0, self._container.decode(stream)
        origin, frames_per_tick = stream.start_time or 0, stream.time_base * self.rate
        self._container.seek(origin + int(entry / frames_per_tick), stream=stream)
        frames = self._container.decode(stream)
        for frame in frames:
            if frame.pts is not None:
                return round((frame.pts - origin) * frames_per_tick), chain([frame], frames)
        return entry, frames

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
