"""A clip or an array to mono float32 samples at one rate."""

from paravox.audio.arrays import from_array
from paravox.audio.reading import MOST_SECONDS, Header, probe, read, stream
from paravox.audio.samples import RATE, Audio

__all__ = ["MOST_SECONDS", "RATE", "Audio", "Header", "from_array", "probe", "read", "stream"]
