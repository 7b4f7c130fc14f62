import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from paravox.features import Feature, columns, compute, contours
from paravox.features.acoustic import engine
from tests.sounds import voice

CONTOURS = Feature("contours")
TIME_S = np.arange(16000) / 16000


def vector(signal):
    return compute(signal.astype(np.float32), 16000, [CONTOURS])[0][0]


def sung(rng, together):
    """Pitch and level each waver alike in both classes. Only their phases differ."""
    phase = 2 * np.pi * (rng.uniform(2, 4) * TIME_S + rng.random())
    pitch_hz = rng.uniform(130, 220) * 2 ** (0.2 * np.sin(phase))
    buzz = np.cumsum(pitch_hz) / 16000 % 1 - 0.5
    return buzz * 0.1 * (1.5 + np.sin(phase + (0 if together else np.pi)))


def test_it_tells_whether_pitch_and_level_move_together():
    rng, y = np.random.default_rng(0), np.arange(32) % 2
    x = np.array([vector(sung(rng, together)) for together in y])
    assert RidgeClassifier().fit(x[:16], y[:16]).score(x[16:], y[16:]) == 1


def test_a_steady_descriptor_has_no_deviation_and_little_trend():
    frames = np.tile(compute(voice(), 16000, [Feature("compare", "frames")])[0][30], (300, 1))
    deviation, mean, trend = (
        contours.Contours.compute(frames, 16000, [CONTOURS])[0].reshape(-1, 3).T
    )
    # The few patterns that read the time are the exception.
    assert np.quantile(deviation, 0.9) < 0.01 < np.mean(mean)
    assert np.quantile(np.abs(trend), 0.9) < 1e-4


def test_the_values_do_not_depend_on_the_chunks(monkeypatch):
    whole = vector(voice(2))
    monkeypatch.setattr(contours, "_CHUNK", 7)
    assert vector(voice(2)) == pytest.approx(whole, abs=2e-3)


@pytest.mark.parametrize("signal", [voice(0.06), np.zeros(8000), np.resize([1.0, -1.0], 8000)])
def test_the_shortest_clip_silence_and_full_scale_give_finite_values(signal):
    assert np.isfinite(vector(signal)).sum() == len(columns(CONTOURS)) == 6144


def test_it_shares_one_analysis_with_the_functionals(monkeypatch):
    passes, stream = [], engine.stream
    monkeypatch.setattr(engine, "stream", lambda *a: passes.append(1) or stream(*a))
    compute(voice(), 16000, [CONTOURS, Feature("compare"), Feature("egemaps")])
    assert passes == [1]
