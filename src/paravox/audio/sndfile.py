"""WAV, FLAC, AIFF, Ogg, MP3 and the rest of libsndfile's formats.

libsndfile reads most cut-off files short and reports no error, so the lengths are checked here.
"""

import os
import re
from collections.abc import Iterator

import numpy as np
import soundfile

from paravox.audio import headers
from paravox.audio.decoder import (
    BLOCK_VALUES,
    Encoded,
    UnsupportedError,
    cut_off,
    damaged,
    entry_point,
    open_encoded,
)
from paravox.errors import InputError

_UNKNOWN_FRAMES = 2**63 - 1
_LOSSY_FORMATS = ("MP3", "OGG")
_MOST_FRAMES_IN_OGG_PAGE = 255 * 4096
_MOST_BYTES_IN_MP3_FRAME = 2048
_MOST_BYTES_IN_HEADER = 4096
_MOST_BYTES_AFTER_AUDIO = 1 << 22  # Tags and cover art.

# The log of opening a file has each size in its header and, if the file is shorter, the true one.
_LOGGED_SIZE = re.compile(
    r"^ *(?:RIF[FX]|riff|Riff size|FORM|data|SSND|Data Size) *: (\d+)(?: \(should be (\d+)\))?$",
    re.MULTILINE,
)


class _ForwardFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Else soundfile seeks after every read, which is slow in FLAC and changes samples in MP3.
        return False


class SndfileDecoder:
    def __init__(self, source: Encoded, size: int) -> None:
        # Given a name, libsndfile would take any bytes in an .au or .vox file for samples.
        self._raw = open_encoded(source)
        try:
            self._file = _ForwardFile(
                self._raw if isinstance(source, bytes) else os.dup(self._raw.fileno())
            )
        except soundfile.LibsndfileError as error:
            self._raw.close()
            raise UnsupportedError(error.error_string) from None
        self._format = self._file.format
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        try:
            self.frames = self._checked_frames(source, size)
        except BaseException:
            self.close()
            raise

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        stop = self._file.frames if last is None else min(last, self._file.frames)
        try:
            position = self._seek(first)
            while position < stop:
                wanted = min(BLOCK_VALUES // self.channels, stop - position)
                block = self._file.read(out=np.empty((wanted, self.channels), np.float32))
                if position + len(block) > first:
                    yield block[max(first - position, 0) :]
                position += len(block)
                if len(block) < wanted:
                    break
        except soundfile.LibsndfileError as error:
            raise damaged(error.error_string.removeprefix("Error : ")) from None
        if position < stop and self.frames is not None:
            raise cut_off(position / self.rate, self.frames / self.rate, "seconds")

    def close(self) -> None:
        self._file.close()
        self._raw.close()

    def _seek(self, first: int) -> int:
        """Move to frame `first` or to one before it, and return that frame."""
        if self._format in _LOSSY_FORMATS:
            first = entry_point(first, self.rate)
        if first and self._file.subtype == "VORBIS":
            # libsndfile 1.2 misplaces a seek into the last page.
            first = min(first, self._file.frames - _MOST_FRAMES_IN_OGG_PAGE)
        # In a file of unknown length, a seek past the end would fail as if the file were damaged.
        can_seek = soundfile.SoundFile.seekable(self._file) and self._file.frames != _UNKNOWN_FRAMES
        if first <= 0 or not can_seek:
            return 0
        return self._file.seek(min(first, self._file.frames))

    def _checked_frames(self, source: Encoded, size: int) -> int | None:
        frames = self._file.frames
        if frames == 0 and size <= _MOST_BYTES_IN_HEADER:
            raise InputError("it holds no samples.")
        if frames == 0:
            raise UnsupportedError("Its header gives a length of 0.")
        if self._format == "MP3":
            if not headers.mp3_counts_its_frames(source):
                self._check_guess_covers_file(size)
                return None
        elif self._format == "OGG":
            headers.check_last_ogg_page(source)
        elif self._format == "NIST":
            if (claimed := headers.sphere_frames(source)) > frames:
                raise cut_off(frames / self.rate, claimed / self.rate, "seconds")
        elif self._format != "FLAC":
            self._check_chunk_sizes(size)
        return None if frames == _UNKNOWN_FRAMES else frames

    def _check_chunk_sizes(self, size: int) -> None:
        if not (sizes := _LOGGED_SIZE.findall(self._file.extra_info)):
            return
        # Writers often get the outer size wrong, but for Wave64 no other is compared.
        claimed, found = sizes[0] if self._format == "W64" else sizes[-1]
        if found and int(found) < int(claimed) and not headers.is_placeholder(int(claimed)):
            raise cut_off(int(found), int(claimed), "bytes")
        covered = max(int(claimed) for claimed, _ in sizes)
        if size - covered > _MOST_BYTES_AFTER_AUDIO:
            raise InputError(
                f"its header covers only {covered:,} of its {size:,} bytes, as when a recording "
                "is interrupted. Repair it with: ffmpeg -ignore_length 1 -i IN.wav OUT.flac"
            )

    def _check_guess_covers_file(self, size: int) -> None:
        """libsndfile stops at the length that it guessed from an MP3's first bit rate."""
        try:
            self._file.seek(self._file.frames)
            unread = size - self._raw.tell()
            self._file.seek(0)
        except soundfile.LibsndfileError as error:
            raise UnsupportedError(error.error_string) from None
        if unread > _MOST_BYTES_IN_MP3_FRAME:
            raise UnsupportedError("It is an MP3 of variable bit rate that gives no length.")
