"""A clip or an array to mono float32 samples at one rate."""

from paravox.audio.reading import RATE, Audio, Header, from_array, probe, read, stream

__all__ = ["RATE", "Audio", "Header", "from_array", "probe", "read", "stream"]
