"""A model's predictions for audio that is still arriving."""

from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from paravox.audio import RATE, Audio, Recording
from paravox.audio.arrays import float_frames
from paravox.audio.cutting import Cut
from paravox.audio.samples import Mixer, checked_rate
from paravox.errors import InputError, NoSpeechError
from paravox.features.pipeline import Failure, attempt
from paravox.features.segment import Segment
from paravox.inference.events import EventPredictor, EventRows
from paravox.inference.predict import ClipPredictor
from paravox.inference.prediction import Prediction
from paravox.runtime.blas import one_blas_thread


class Stream:
    """One live recording, from `Model.stream`, for one thread at a time.

    It keeps only the audio of unfinished rows.
    """

    def __init__(
        self,
        predictor: ClipPredictor | EventPredictor,
        sampling_rate: int,
        channel: int | None,
        device: str,
    ) -> None:
        assert predictor.cutting
        self._analyse: Callable[[Segment], Any] = predictor.analyse
        self._score: Callable[[list[Any]], list[Prediction]]
        self._last_rows: Callable[[], list[Prediction]]
        if isinstance(predictor, EventPredictor):
            events = EventRows(predictor)
            self._score, self._last_rows = events.feed, events.flush
        else:
            self._score, self._last_rows = predictor.score, list
        self._device = device
        self._rate = checked_rate(sampling_rate)
        self._recording = Recording(b"", "stream", channel=channel)
        self._mixer = Mixer(self._rate, channel, on_clipping=lambda: None)
        self._cutter = predictor.cutting.cutter(self._rate)
        self._ended = False

    def feed(self, block: ArrayLike) -> list[Prediction]:
        """Take the next samples, and return the rows that they complete.

        Args:
            block: Any number of samples, of shape (samples,) or (samples, channels). Floats have
                full scale at 1, and integers are scaled by their type. The caller may then reuse
                it.
        """
        if self._ended:
            raise InputError("This stream has been flushed. Start another with Model.stream.")
        try:
            blocks = [self._mixer.mono(frames) for frames in float_frames(block)]
        except InputError as error:
            raise error.about("The stream") from None
        return self._rows(cut for samples in blocks for cut in self._cutter.feed(samples))

    def flush(self) -> list[Prediction]:
        """End the recording, and return its last rows."""
        if self._ended:
            return []
        self._ended = True
        try:
            return self._rows(self._cutter.flush()) + self._last_rows()
        except NoSpeechError as error:
            return self._score([Failure(self._recording, 0.0, error.seconds, error)])

    def _rows(self, cuts: Iterable[Cut]) -> list[Prediction]:
        rows: list[Prediction] = []
        for first, samples in cuts:
            audio = Audio(samples, self._rate, self._rate)
            segment = Segment.window(self._recording, first, audio, RATE, self._device)
            with one_blas_thread():
                rows += self._score([attempt(self._analyse, segment)])
        return rows
