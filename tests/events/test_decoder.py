from types import SimpleNamespace

import numpy as np
import pytest

from paravox.features.envelope import FRAME_RATE
from paravox.systems import detector
from paravox.systems.detector import Decoder, Detection, Detector


def test_a_clear_event_vouches_for_its_own_bout_and_for_no_later_sound(monkeypatch):
    # Windows of 4 s from 0, 2, ... 8 s. The first two hear the clear sound at 2.5 s.
    window_scores = [0.99, 0.99, 0.6, 0.6, 0.6]
    sounds = [(2.5, 3.8), (5.0, 5.4), (6.5, 6.9), (9.0, 9.5)]
    marked = np.zeros((12 * FRAME_RATE, 1), np.float32)
    for start, end in sounds:
        marked[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = 1
    monkeypatch.setattr(detector, "in_context", lambda envelope, frames: envelope[frames])
    boundaries = SimpleNamespace(
        system=SimpleNamespace(features="marks"),
        scores=lambda inputs: np.hstack([1 - (own := inputs["marks"].matrix()), own]),
    )
    decoder = Decoder(Detector(Detection(4.0, 16000, 0.5, 0.9, 0.1, 0.1, None), boundaries))

    found = []
    for start, score in zip(range(0, 10, 2), window_scores, strict=True):
        heard = marked[start * FRAME_RATE : (start + 4) * FRAME_RATE]
        found += decoder.feed(start, np.array([1 - score, score]), heard)
    found += decoder.flush()

    assert [(one.start, one.end) for one in found] == sounds
    assert [one.scores[1] for one in found] == pytest.approx([0.99, 0.99, 0.99, 0.6])
