"""Where a file's header says that its audio ends, and whether the file agrees.

The decoding libraries read a cut-off file short, and pass over whatever follows the audio that they
expect, both without a word. Tags and padding may follow it; anything else may be more audio.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO, Literal, NamedTuple

from paravox.audio.decoder import cut_off, damaged
from paravox.errors import InputError

_HEAD_BYTES = 1024
_STRAY_BYTES = 256  # Writers miscount by a header's length. That is 8 ms at 16 kHz.
_MOST_PADDING = 1 << 22
_MOST_CHUNKS = 100_000
_FIRST_OGG_PAGE, _LAST_OGG_PAGE = 0b010, 0b100
_MOST_BYTES_IN_MP3_FRAME = 2048
_READ_AHEAD = 1 << 14  # More than libsndfile takes from a FLAC or Ogg file before it needs it.

_XING = re.compile(rb"\xff.{12,37}(?:Xing|Info)\0\0\0(?P<flags>.).{4}(?P<bytes>.{4})", re.S)
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_OGG_PAGE = re.compile(rb"OggS\0[\0-\x07]")
_VOC_START = re.compile(rb"Creative Voice File\x1a")
_FILE_START = re.compile(rb"RIF[FX]|RF64|riff|FORM|caff|\.snd|fLaC|OggS|" + _XING.pattern, re.S)
_OTHER_CHUNK = re.compile(rb"(?!RIF[FX]|RF64|riff|FORM|caff|data|SSND)[ -~]{4}")
_PADDING = re.compile(rb"\0+|\xff{8,}| {8,}|U{8,}")
_ID3 = re.compile(rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}", re.S)
_TAG_START = re.compile(rb"ID3[\x02-\x04]\0|APETAGEX|LYRICSBEGIN")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")

_JOINED = (
    "it is several files joined end to end, and only the first can be read. "
    "List the parts as files of their own, or join them in an audio editor."
)


class _Layout(NamedTuple):
    """How a container lays out its chunks. Each starts with a name and a size."""

    first: int = 12
    audio: bytes = b"data"
    order: Literal["little", "big"] = "little"
    name_bytes: int = 4
    size_bytes: int = 4
    align: int = 2
    counted_header: int = 0  # Bytes of a chunk's own header that its size includes.


_LAYOUTS = {
    b"RIFF": _Layout(),
    b"RF64": _Layout(),
    b"BW64": _Layout(),
    b"RIFX": _Layout(order="big"),
    b"FORM": _Layout(audio=b"SSND", order="big"),
    b"caff": _Layout(first=8, order="big", size_bytes=8, align=1),
    b"riff": _Layout(first=40, name_bytes=16, size_bytes=8, align=8, counted_header=24),
}


class Headers:
    """Looks into an open file, and leaves its position to the decoder that shares it."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._head = file, file.read(_HEAD_BYTES)
        self._offset = 0  # Positions count from the end of any ID3 tags that open the file.
        while length := _id3_length(self._head):
            self._offset = file.seek(min(self._offset + length, size))
            self._head = file.read(_HEAD_BYTES)
        file.seek(0)
        self.size = size - self._offset
        self._layout = _LAYOUTS.get(self._head[:4])
        self._end_is_checked = False
        self.ogg_end: int | None = None  # The file's bytes up to the end of its last page.

    def check(self) -> None:
        """Refuse a file that holds less than its header says, or more."""
        head = self._head
        if self._layout:
            self._check_span(*self._audio_chunk(self._layout))
        elif head.startswith(b"version https://git-lfs"):
            raise InputError(
                "it is a Git LFS pointer, which stands in for a recording that was not downloaded. "
                "Install Git LFS, and run `git lfs pull` in the repository."
            )
        elif head.startswith(b"OggS"):
            self._check_last_ogg_page()
        elif head[4:8] == b"ftyp":
            self._check_one_movie()
        elif xing := _XING.match(head):
            if xing["flags"][0] & 0b11 == 0b11:  # It counts the bytes, perhaps without its own.
                self._check_rest(int.from_bytes(xing["bytes"]), _MOST_BYTES_IN_MP3_FRAME)
            elif any(self._find(_XING, xing.end())):
                raise InputError(_JOINED)
        elif head.startswith(b"Creative Voice File") and any(self._find(_VOC_START, 1)):
            raise InputError(_JOINED)
        elif head.startswith((b".snd", b"dns.")):
            self._check_au("big" if head.startswith(b".") else "little")
        elif head.startswith(b"\x30\x26\xb2\x75") and (at := head.find(_ASF_PROPERTIES)) > 0:
            self._check_asf(at)

    def _check_au(self, order: Literal["little", "big"]) -> None:
        self._check_span(self._number(4, 4, order), self._number(8, 4, order))

    def _check_asf(self, properties: int) -> None:
        size, flags = self._number(properties + 40, 8, "little"), self._number(properties + 88, 1)
        self._check_span(0, 0 if flags & 1 else size)  # A broadcast's size means nothing.

    def mp3_counts_its_frames(self) -> bool:
        """Tell whether an MP3 starts with the frame in which encoders note its length."""
        xing = _XING.match(self._head)
        return xing is not None and bool(xing["flags"][0] & 0b01)

    def sound_is_left(self) -> bool:
        """Tell whether more than an MP3 frame, and tags, follow the decoder's position."""
        return self.size - self._skip_tags(self._position()) > _MOST_BYTES_IN_MP3_FRAME

    def check_end(self) -> None:
        """Refuse more audio after what libsndfile has decoded, unless `check` has ruled it out."""
        if self._end_is_checked and not self.ogg_end:
            return
        position = self._position()
        start = max(position - _READ_AHEAD, 1)
        if self.ogg_end:
            if self._ogg_goes_on(start):
                raise InputError(_JOINED)
        elif self._head.startswith(b"fLaC"):
            recent = self._read(start, position - start + 16)
            if b"fLaC" in recent and _FLAC_START.search(recent):
                raise InputError(_JOINED)
            if position < self.size:
                tag = _TAG_START.search(recent)
                self._check_rest(start + tag.start() if tag else position)
        else:
            self._check_rest(position, 2 * _MOST_BYTES_IN_MP3_FRAME)

    def sphere_frames(self) -> int:
        count = re.search(rb"sample_count -i (\d+)", self._head)
        return int(count[1]) if count else 0

    def _check_rest(self, end: int, stray_bytes: int = _STRAY_BYTES) -> None:
        """Refuse anything but tags and padding from byte `end` on."""
        self._end_is_checked = True
        if end >= self.size:
            return
        position = self._skip_tags(end)
        if _FILE_START.match(self._read(position, 64)):
            raise InputError(_JOINED)
        if self.size - position > stray_bytes:
            repair = "-ignore_length 1 " if self._head[8:12] == b"WAVE" else ""
            raise InputError(
                f"its header covers only {end:,} of its {self.size:,} bytes, as when a recording "
                f"is interrupted or added to. Try to repair it: ffmpeg {repair}-i IN OUT.flac"
            )

    def _skip_tags(self, position: int) -> int:
        """Return where the tags, chunks and padding that start at `position` end."""
        padding = 0
        for _ in range(_MOST_CHUNKS):
            if position >= self.size or padding > _MOST_PADDING:
                break
            if not (length := self._tag_length(position)):
                if not (filler := _PADDING.match(self._read(position, 4096))):
                    break
                padding += (length := filler.end())
            position += length
        return position

    def _check_span(self, start: int, claimed: int) -> None:
        # A program that writes to a pipe cannot know the size, and puts 0 or a round, huge one.
        unknown = 0x7EFF_0000 <= claimed <= 0x8001_0000 or 0xFFFF_0000 <= claimed <= 0xFFFF_FFFF
        found = max(self.size - start, 0)
        if claimed <= 0 or claimed >= 1 << 62 or (unknown and claimed > found):
            return
        if claimed - found > max(_STRAY_BYTES, min(claimed // 200, 4 * _STRAY_BYTES)):
            raise cut_off(found, claimed, "bytes")
        self._check_rest(start + claimed)

    def _audio_chunk(self, layout: _Layout) -> tuple[int, int]:
        """Return where the audio starts and its stated size, or zeros."""
        position = layout.first
        for _ in range(_MOST_CHUNKS):
            name, start, size = self._chunk(layout, position)
            if name == layout.audio:
                is_large = size == 0xFFFF_FFFF and self._head[12:16] == b"ds64"
                return start, self._number(28, 8, "little") if is_large else size
            position = start + size + -size % layout.align
            if size < 0 or position >= self.size:
                break
        return 0, 0

    def _chunk(self, layout: _Layout, position: int) -> tuple[bytes, int, int]:
        """Return a chunk's name, and the start and size of its content."""
        length = layout.name_bytes + layout.size_bytes
        header = self._read(position, length)
        size = int.from_bytes(header[layout.name_bytes :], layout.order) - layout.counted_header
        return header[:4], position + length, size

    def _tag_length(self, position: int) -> int:
        """Return the length of the tag or chunk at `position`, or 0 if there is none."""
        head = self._read(position, 32)
        if length := _id3_length(head):
            return length
        # A chunk of odd length is filled up with a byte, unless its writer forgot that.
        for filled in range(position % 2 + 1):
            if self._layout and _OTHER_CHUNK.match(head, filled):
                _, start, size = self._chunk(self._layout, position + filled)
                if 0 <= size <= self.size - start + _STRAY_BYTES:
                    return start + size - position
        if head.startswith(b"TAG"):  # ID3v1, which may have an extension before it.
            return 355 if head.startswith(b"TAG+") and position + 355 == self.size else 128
        if head.startswith(b"APETAGEX") and self._number(position + 23, 1) & 0x20:
            return 32 + self._number(position + 12, 4, "little")
        if head.startswith(b"LYRICSBEGIN"):
            end = re.search(rb"LYRICS(?:200|END)", self._read(position, 1 << 20))
            return end.end() if end else 0
        for footer in (self.size - 32, self.size - 160):  # An APE tag may have only a footer.
            is_footer = footer >= position and self._read(footer, 8) == b"APETAGEX"
            if is_footer and footer + 32 - self._number(footer + 12, 4, "little") <= position:
                return footer + 32 - position
        return 0

    def _check_last_ogg_page(self) -> None:
        """Ogg has no length. Live recorders leave out its end mark too, but finish the page."""
        for position in range(self.size, 0, -_READ_AHEAD):
            start = max(position - _READ_AHEAD, 0)
            if (at := self._read(start, position - start + 4).rfind(b"OggS\0")) >= 0:
                page = self._read(start + at, 27 + 255).ljust(27, b"\0")
                end = start + at + 27 + page[26] + sum(page[27 : 27 + page[26]])
                if end > self.size or (end < self.size and not page[5] & _LAST_OGG_PAGE):
                    raise damaged("it ends in the middle of a page")
                self._check_rest(end)
                self.ogg_end = self._offset + end
                return

    def _ogg_goes_on(self, start: int) -> bool:
        """Tell whether a stream opens after others have begun, or the first outlasts its end."""
        has_begun, has_ended = start > _HEAD_BYTES, False
        for position in self._find(_OGG_PAGE, start):
            page = self._read(position, 18)
            is_first, is_own = page[5] & _FIRST_OGG_PAGE, page[14:] == self._head[14:18]
            if (is_first and has_begun) or (is_own and has_ended):
                return True
            has_begun |= not is_first
            has_ended |= is_own and bool(page[5] & _LAST_OGG_PAGE)
        return False

    def _check_one_movie(self) -> None:
        """FFmpeg passes over the second index of an MP4, MOV or 3GP file."""
        position = indexes = 0
        for _ in range(_MOST_CHUNKS):
            indexes += self._read(position + 4, 4) == b"moov"
            size = self._number(position, 4)
            size = self._number(position + 8, 8) if size == 1 else size
            if size < 8 or (position := position + size) >= self.size:
                break
        if indexes > 1:
            raise InputError(_JOINED)

    def _find(self, pattern: re.Pattern[bytes], start: int) -> Iterator[int]:
        step = 1 << 20
        for position in range(start, self.size, step):
            matches = pattern.finditer(self._read(position, step + 64))
            yield from (position + match.start() for match in matches if match.start() < step)

    def _number(self, position: int, count: int, order: Literal["little", "big"] = "big") -> int:
        return int.from_bytes(self._read(position, count), order)

    def _position(self) -> int:
        return self._file.tell() - self._offset

    def _read(self, position: int, count: int) -> bytes:
        end = min(position + count, self.size)
        if end <= max(len(self._head), position):
            return self._head[position:end]
        before = self._file.tell()
        self._file.seek(self._offset + position)
        found = self._file.read(end - position)
        self._file.seek(before)
        return found


def _id3_length(head: bytes) -> int:
    if not _ID3.match(head):
        return 0
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    return size + (20 if head[5] & 0x10 else 10)  # With a footer, or without.
