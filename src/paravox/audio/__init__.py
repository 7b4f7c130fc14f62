"""Any recording to mono float32 samples at one rate."""

from paravox.audio.arrays import Signal
from paravox.audio.recording import MOST_SECONDS, Header, Recording
from paravox.audio.samples import RATE, Audio

__all__ = ["MOST_SECONDS", "RATE", "Audio", "Header", "Recording", "Signal"]
