"""What the decoders have in common."""

import io
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np

from paravox.errors import InputError

Encoded = Path | bytes  # A file, or its content.

BLOCK_VALUES = 1 << 19  # Samples of all channels in one block: 2 MB.

# A lossy codec carries state from frame to frame. Near the start it is cheap to decode everything
# before a segment, which is exact; later, the decoder gets a run-up in which to settle.
EXACT_SECONDS = 30
RUN_UP_SECONDS = 1


class UnsupportedError(Exception):
    """The file may be sound, but it is not for this decoder."""


class Decoder(Protocol):
    """An open recording, good for one call of `blocks`. A frame is a sample of each channel."""

    rate: int
    channels: int
    frames: int | None  # None: the header does not say, or only guesses.

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        """Yield frames `first` up to `last` as float32 arrays of shape (frames, channels).

        Raises `InputError` on reaching an end that comes earlier than the header says.
        """

    def close(self) -> None: ...


def open_encoded(source: Encoded) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb", buffering=0)


class CallbackFile:
    """A file for a C library to call back into. An exception there would print a traceback."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # A damaged header points anywhere.
            return -1


@contextmanager
def signals_held() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM during a call that would swallow the exception they raise.

    PyAV does that, and so does libsndfile when it calls back into Python for bytes.
    """
    is_main = threading.current_thread() is threading.main_thread()  # Only it runs handlers.
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers = {number: own for number in numbers if callable(own := signal.getsignal(number))}
    held = []
    try:
        for number in handlers:
            signal.signal(number, lambda *arguments: held.append(arguments))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in held:
            handlers[number](number, frame)


def entry_point(first: int, rate: int) -> int:
    """Return the frame at which a lossy decoder starts, so as to be right from `first` on."""
    return 0 if first <= EXACT_SECONDS * rate else first - RUN_UP_SECONDS * rate


def cut_off(found: float, claimed: float, unit: str) -> InputError:
    return InputError(
        f"the file is cut off: it holds {round(found, 2):,} of the {round(claimed, 2):,} {unit} "
        "that its header announces. Copy it again, or save what is left as a new file."
    )


def damaged(reason: str) -> InputError:
    return InputError(
        f"the file is damaged or cut off ({reason.rstrip('.')}). "
        "Copy it again, or save what is left as a new file."
    )
