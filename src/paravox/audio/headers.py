"""What a file says about its own length, where the decoding libraries do not pass it on."""

import os
import re

from paravox.audio.decoder import Encoded, damaged, open_encoded

_MOST_BYTES_IN_OGG_PAGE = 27 + 255 + 255 * 255
_END_OF_STREAM = 0b100


def check_last_ogg_page(source: Encoded) -> None:
    """Ogg has no length. Live recorders leave out its end mark too, but they finish the page."""
    with open_encoded(source) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _MOST_BYTES_IN_OGG_PAGE, 0))
        tail = file.read()
    if (start := tail.rfind(b"OggS\0")) < 0:
        return  # A large tag follows the audio.
    page = tail[start:].ljust(27, b"\0")
    segments = page[26]
    extra_bytes = len(tail) - start - (27 + segments + sum(page[27 : 27 + segments]))
    if extra_bytes < 0 or (extra_bytes and not page[5] & _END_OF_STREAM):
        raise damaged("it ends in the middle of a page")


def mp3_counts_its_frames(source: Encoded) -> bool:
    """Return whether an MP3 starts with the frame in which encoders note its length."""
    with open_encoded(source) as file:
        while (head := file.read(10)).startswith(b"ID3"):
            tag_size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
            file.seek(tag_size, os.SEEK_CUR)
        return re.search(rb"Xing|Info", file.read(40)) is not None


def sphere_frames(source: Encoded) -> int:
    with open_encoded(source) as file:
        count = re.search(rb"sample_count -i (\d+)", file.read(1024))
    return int(count[1]) if count else 0


def is_placeholder(size: int) -> bool:
    """A program that writes to a pipe cannot know the size, and puts about 2³¹ or 2³² bytes."""
    return 0x7EFF_0000 <= size <= 0x8001_0000 or 0xFFFF_0000 <= size <= 0xFFFF_FFFF
