"""From the probabilities of speech to where it starts and ends, and to utterances."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from paravox.audio.activity import FRAME_S, SpeechDetector
from paravox.audio.cutting import Cut, Cutter, Cutting, SampleBuffer
from paravox.errors import NoSpeechError

Span = tuple[int, int]  # The first sample, and the one after the last.

_THRESHOLD = 0.5  # Silero's own.
_PAUSE_WINDOW = np.hanning(11)  # A longer pause gives a deeper dip under it.
LIMITS_S = 2.0, 30.0  # Of the length beyond which an utterance is divided.


@dataclass(frozen=True)
class Utterances(Cutting):
    """Speech up to a pause, with a margin. The defaults are those of `--split`."""

    noun = "utterance"

    most_s: float = LIMITS_S[1]  # With the margins. Longer speech is divided.
    pause_s: float = 0.5
    margin_s: float = 0.2  # Under half a pause, so that utterances never overlap.
    least_s: float = 0.15  # Of speech. Less is a click or a breath.

    @property
    def longest_s(self) -> float:
        return self.most_s

    def cutter(self, rate: int) -> Cutter:
        return _UtteranceCutter(_Finder(self, rate))

    def spans(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[Span]:
        """Yield where the utterances are, without holding their samples."""
        finder = _Finder(self, rate)
        for block in blocks:
            yield from finder.feed(block)
        yield from finder.flush()


# Speech as `segment` reports it: tight, and with all but the shortest pauses left out.
SPEECH = Utterances(most_s=math.inf, pause_s=0.1, margin_s=0.0, least_s=0.06)


class _Finder:
    """Counts in the detector's frames, and answers in samples."""

    def __init__(self, rule: Utterances, rate: int) -> None:
        self.rate, self._detector = rate, SpeechDetector(rate)
        self._pause, self._margin, self._least = (
            round(seconds / FRAME_S) for seconds in (rule.pause_s, rule.margin_s, rule.least_s)
        )
        self._most = rule.most_s / FRAME_S
        self._recent: deque[float] = deque(maxlen=round(2 * LIMITS_S[1] / FRAME_S))
        self._samples = self._frames = 0
        # The open utterance: its start with the margin, the end of its speech, and how much it has.
        self._first = self._last = self._spoken = 0

    @property
    def earliest(self) -> int:
        """The sample before which no span to come can start."""
        return self._sample(self._first if self._spoken else self._frames - self._margin)

    def feed(self, block: np.ndarray, *, last: bool = False) -> Iterator[Span]:
        self._samples += len(block)
        for probability in self._detector.feed(block, last=last):
            self._recent.append(probability)
            if probability >= _THRESHOLD:
                if not self._spoken:
                    self._first = self._frames - self._margin
                self._last, self._spoken = self._frames + 1, self._spoken + 1
            self._frames += 1
            if self._frames - self._last >= self._pause:
                yield from self._close()
            while self._spoken and self._last + self._margin - self._first > self._most:
                yield self._divide()

    def flush(self) -> Iterator[Span]:
        yield from self.feed(np.empty(0, np.float32), last=True)
        yield from self._close()

    def _close(self) -> Iterator[Span]:
        spoken, self._spoken = self._spoken, 0
        if spoken >= self._least:
            yield self._sample(self._first), self._sample(self._last + self._margin)

    def _divide(self) -> Span:
        """End a part at the clearest pause that leaves neither it nor the rest a scrap."""
        first, low, high = self._first, round(self._most / 3), round(self._most * 0.8)
        speech = np.convolve(self._recent, _PAUSE_WINDOW, "same")
        at = len(speech) - (self._frames - first)
        self._first += low + int(speech[at + low : at + high].argmin())
        return self._sample(first), self._sample(self._first)

    def _sample(self, frame: int) -> int:
        return min(max(round(frame * FRAME_S * self.rate), 0), self._samples)


class _UtteranceCutter:
    def __init__(self, finder: _Finder) -> None:
        self._finder, self._held, self._found = finder, SampleBuffer(), False

    def feed(self, block: np.ndarray) -> Iterator[Cut]:
        self._held.append(block)
        yield from self._cuts(self._finder.feed(block))
        self._held.forget(before=self._finder.earliest)

    def flush(self) -> Iterator[Cut]:
        yield from self._cuts(self._finder.flush())
        if not self._found:
            raise NoSpeechError(self._held.end / self._finder.rate)

    def _cuts(self, spans: Iterable[Span]) -> Iterator[Cut]:
        for span in spans:
            self._found = True
            yield self._held.cut(*span)
