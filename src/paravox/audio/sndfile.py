"""WAV, FLAC, AIFF, Ogg, MP3 and the rest of libsndfile's formats."""

import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from io import BytesIO
from typing import BinaryIO

import numpy as np
import soundfile

from paravox.audio.decoder import (
    BLOCK_VALUES,
    CallbackFile,
    UnsupportedError,
    cut_off,
    damaged,
    entry_point,
    signals_held,
)
from paravox.audio.headers import Headers
from paravox.errors import InputError

_UNKNOWN_FRAMES = 2**63 - 1
_MOST_FRAMES_IN_OGG_PAGE = 255 * 4096
_MOST_BYTES_IN_HEADER = 4096
_FEW_FRAMES = 128
# Before 1.2.2, libsndfile closes a descriptor whose format it does not know, whoever owns it.
_NEEDS_OWN_DESCRIPTOR = sys.platform != "win32" and soundfile.__libsndfile_version__ < "1.2.2"


class _ForwardFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Else soundfile seeks after every read, which is slow in FLAC and changes samples in MP3.
        return False


def _open(raw: BinaryIO) -> _ForwardFile:
    """Given a name, libsndfile would take any bytes in an .au or .vox file for samples."""
    if isinstance(raw, BytesIO):
        return _ForwardFile(CallbackFile(raw))
    if _NEEDS_OWN_DESCRIPTOR:
        return _ForwardFile(os.dup(raw.fileno()))
    # On Windows it would close the handle behind the descriptor, and leak the descriptor.
    return _ForwardFile(raw.fileno(), closefd=False)


class SndfileDecoder:
    def __init__(self, raw: BinaryIO, headers: Headers) -> None:
        self._headers = headers
        self._guard = signals_held if isinstance(raw, BytesIO) else nullcontext
        try:
            with self._guard():
                self._file = _open(raw)
                self._format, self._is_mp3 = self._file.format, "MPEG" in self._file.subtype
                self.rate: int = self._file.samplerate
                self.channels: int = self._file.channels
                try:
                    self.frames = self._checked_frames()
                except BaseException:
                    self.close()
                    raise
        except soundfile.LibsndfileError as error:
            raise UnsupportedError(error.error_string) from None

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        stop = self._file.frames if last is None else min(last, self._file.frames)
        try:
            with self._guard():
                position = self._seek(first)
            while position < stop:
                wanted = min(BLOCK_VALUES // self.channels, stop - position)
                with self._guard():
                    block = self._file.read(out=np.empty((wanted, self.channels), np.float32))
                if position + len(block) > first:
                    yield block[max(first - position, 0) :]
                position += len(block)
                if len(block) < wanted:
                    break
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string.removeprefix("Error : ")) from None
        if position != last:
            self._headers.check_end()
        if position < stop and self.frames is not None:
            raise cut_off(position / self.rate, self.frames / self.rate, "seconds")

    def close(self) -> None:
        self._file.close()

    def _seek(self, first: int) -> int:
        """Move to frame `first` or to one before it, and return that frame."""
        if self._is_mp3 or self._format == "OGG":
            first = entry_point(first, self.rate)
        if first and self._file.subtype == "VORBIS":
            # libsndfile 1.2 misplaces a seek into the last page.
            first = min(first, self._file.frames - _MOST_FRAMES_IN_OGG_PAGE)
        # In a file of unknown length, a seek past the end would fail as if the file were damaged.
        can_seek = soundfile.SoundFile.seekable(self._file) and self._file.frames != _UNKNOWN_FRAMES
        if first <= 0 or not can_seek:
            return 0
        return self._file.seek(min(first, self._file.frames))

    def _checked_frames(self) -> int | None:
        frames = self._file.frames
        if frames == 0 and self._headers.size <= _MOST_BYTES_IN_HEADER:
            raise InputError("it holds no samples.")
        if frames == 0:
            raise UnsupportedError("Its header gives a length of 0.")
        if self._format == "VOC":  # libsndfile takes the headers between its blocks for samples.
            raise UnsupportedError("It is a Creative Voice file.")
        if self._is_mp3 and not self._headers.mp3_counts_its_frames():
            # libsndfile stops at the length that it guessed from the first bit rate.
            self._file.seek(frames)
            if self._headers.sound_is_left():
                raise UnsupportedError("It is an MP3 of variable bit rate that gives no length.")
            self._file.seek(0)
            return None
        claimed = self._headers.sphere_frames() if self._format == "NIST" else 0
        if claimed - frames > _FEW_FRAMES:
            raise cut_off(frames / self.rate, claimed / self.rate, "seconds")
        return None if frames == _UNKNOWN_FRAMES else frames
