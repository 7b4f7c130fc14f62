"""Where recordings hold speech, and the way to cut them that a user's options ask for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paravox.audio import Recording
from paravox.audio.cutting import Cutting
from paravox.audio.utterances import LIMITS_S, SPEECH, Utterances
from paravox.audio.windows import Windowing
from paravox.errors import InputError
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.segment import Segment
from paravox.options import WindowOptions
from paravox.runtime import Runtime


class Speech(NamedTuple):
    recording: Recording
    spans: np.ndarray  # (stretches, 2): start and end, in seconds of the file.


def cutting_of(options: WindowOptions, longest_s: float = LIMITS_S[1]) -> Cutting | None:
    """Return windows, utterances of at most about `longest_s`, or None for whole recordings."""
    windowing = Windowing.of(options.get("window"), options.get("hop"))
    if not options.get("split"):
        return windowing
    if windowing:
        raise InputError("--split cuts at pauses, and --window at fixed times. Keep one of them.")
    return Utterances(float(np.clip(longest_s, *LIMITS_S)))


def find_speech(recordings: Sequence[Recording], runtime: Runtime) -> Iterator[Speech | Failure]:
    return Pipeline(_speech, "Finding speech", cached=False).results(recordings, runtime)


def _speech(segment: Segment) -> Speech:
    recording = segment.recording
    rate = recording.probe().rate
    spans = SPEECH.spans(recording.blocks(rate), rate)
    times = [recording.file_time(sample / rate) for span in spans for sample in span]
    return Speech(recording, np.reshape(times, (-1, 2)))
