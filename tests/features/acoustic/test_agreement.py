"""The engine against openSMILE itself.

Shares of cells are tested, never the largest error: a tie in float32 can move a single frame far.
"""

import numpy as np
import pytest

from paravox.features import columns, feature_set
from paravox.features.acoustic import Acoustic, pitch, timing
from paravox.features.base import Feature
from tests.features.acoustic.signals import EVERYTHING, buzz, duet, speech

pytest.importorskip("opensmile")

from benchmarks.agreement import (
    CORPUS_NAMES,
    FORMANT_LEVELS,
    FORMANTS,
    FREE_OF_FORMANTS,
    NOT_LPC,
    Agreement,
    reference,
    sample_clips,
    smile,
)

FRAMES = [
    feature for feature in EVERYTHING if feature.level != "functionals" and feature.name != "gemaps"
]
WITH_A_DATA_FRAME = [feature for feature in EVERYTHING if feature.name != "voc"]


def names(value):
    return f"{value.name}-{value.level}" if isinstance(value, Feature) else None


@pytest.fixture(scope="module", params=["synthetic", "real"])
def signals(request):
    if request.param == "synthetic":
        return [(speech(1 + seed / 30, seed=seed), 16000) for seed in range(30)]
    shared = request.getfixturevalue("shared")
    counts = zip(CORPUS_NAMES, (50, 30, 20), strict=True)
    return [
        clip for name, count in counts for clip in sample_clips(shared / "corpora" / name, count)
    ]


@pytest.mark.parametrize("level", ["frames", "deltas"])
def test_compare_descriptors_agree(signals, level):
    agreement = Agreement.on(signals, Feature("compare", level))

    assert agreement.within(1e-3).mean() >= 0.999
    assert agreement.only("^(?!.*RollOff)").within(1e-3).min() >= 0.995
    # In a frame with one or two samples other than 0, rounding picks the roll-off's bin.
    assert agreement.only("RollOff").within(0.05).min() >= 0.999


def test_compare_functionals_agree(signals):
    agreement = Agreement.on(signals, Feature("compare"))

    assert agreement.within(1e-3).mean() >= 0.96
    assert agreement.only(NOT_LPC).within(1e-3).mean() >= 0.995
    assert agreement.within(1e-2).mean() >= 0.995
    assert agreement.only(NOT_LPC).within(1e-2).min() >= 0.6  # No column is wrong as a whole.


def test_egemaps_descriptors_agree(signals):
    agreement = Agreement.on(signals, Feature("egemaps", "frames"))

    assert agreement.only(FREE_OF_FORMANTS).within(1e-3).mean() >= 0.999
    assert agreement.only(FORMANT_LEVELS).within(1e-3).mean() >= 0.99
    assert agreement.only(FORMANTS).within(1e-2).mean() >= 0.93
    assert agreement.only(FORMANTS).correlations().min() >= 0.97


def test_egemaps_functionals_agree(signals):
    agreement = Agreement.on(signals, Feature("egemaps"))
    plain = agreement.only(FREE_OF_FORMANTS)

    # Whether a near-silent frame's index is exactly 0, and so is dropped, depends on rounding.
    assert plain.only("^(?!hammarbergIndexUV)").within(1e-3).mean() >= 0.99
    assert plain.only("^hammarbergIndexUV").within(0.1).min() == 1
    assert agreement.only(FORMANT_LEVELS).correlations().min() >= 0.999
    assert agreement.only(FORMANTS).within(0.1).mean() >= 0.9


def test_voc_agrees(signals):
    assert Agreement.on(signals[::2], Feature("voc", "frames")).within(1e-3).min() >= 0.999


@pytest.mark.parametrize("feature", WITH_A_DATA_FRAME, ids=names)
def test_columns_and_times_are_opensmiles(feature):
    # Where the pitch search ends with several frames open, openSMILE's deltas repeat a time early.
    signal, rate = np.zeros(6000, np.float32), 22050
    theirs = smile(feature).process_signal(signal, rate)
    starts, ends = timing.row_times(feature, len(theirs), len(signal), rate)

    assert columns(feature) == tuple(theirs.columns)
    assert starts == pytest.approx(theirs.index.get_level_values("start").total_seconds(), abs=1e-6)
    assert ends == pytest.approx(theirs.index.get_level_values("end").total_seconds(), abs=1e-6)


@pytest.mark.parametrize("level", ["frames", "functionals"])
def test_gemaps_picks_opensmiles_columns_of_egemaps(level):
    signal = speech(1)
    small, large = Feature("gemaps", level), Feature("egemaps", level)
    places = [columns(large).index(name) for name in columns(small)]

    for run in (reference, lambda *given: Acoustic.compute(*given[:2], [given[2]])[0]):
        assert np.array_equal(run(signal, 16000, small), run(signal, 16000, large)[:, places])


# At 11,025 Hz the hop is rounded down, at 22,050 Hz up, and at 16,010 Hz no frame is whole.
@pytest.mark.parametrize("rate", [8000, 11025, 16010, 22050, 44100, 48000, 96000])
@pytest.mark.parametrize("feature", FRAMES, ids=names)
def test_descriptors_agree_at_other_rates(feature, rate):
    agreement = Agreement.on([(speech(1.5, rate=rate, seed=rate), rate)], feature)

    assert agreement.only(FREE_OF_FORMANTS).within(1e-3).min() >= 0.97
    assert agreement.within(0.1).min() >= 0.9


def close_cells(signal, feature, pattern=FREE_OF_FORMANTS, floor=1e-6):
    """Tell which cells agree, for one signal: relative to the value, since σ may be 0."""
    agreement = Agreement.on([(signal, 16000)], feature).only(pattern)
    margin = 1e-4 * abs(agreement.theirs).max(axis=0) + floor
    return np.isclose(agreement.ours, agreement.theirs, rtol=1e-3, atol=margin)


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 5, 7, 9])
@pytest.mark.parametrize("sound", ["voice", "noise"])
def test_a_few_frames_agree(frames, sound):
    samples = 960 + 160 * (frames - 1) + 7
    signal = speech(1)[1000 : 1000 + samples] if sound == "voice" else buzz(1, noise=0.1)[:samples]

    for feature in FRAMES:
        assert close_cells(signal, feature).mean() >= 0.995, feature
    assert close_cells(signal, Feature("egemaps")).all()
    assert close_cells(signal, Feature("compare"), NOT_LPC).mean() >= 0.99


@pytest.mark.parametrize("feature", EVERYTHING, ids=names)
def test_digital_silence_agrees_in_every_cell(feature):
    silence = np.zeros(8000, np.float32)

    # A constant contour's higher predictor coefficients are rounding noise, of some 1e-6.
    assert close_cells(silence, feature, NOT_LPC).all()
    assert close_cells(silence, feature, "", floor=1e-4).all()


@pytest.mark.parametrize(("name", "horizon"), [("compare", 30), ("egemaps", 40)])
def test_a_signal_that_ends_on_forced_decisions_agrees(name, horizon, monkeypatch):
    signal, trackers = duet(1.5), set()
    advance = pitch.Tracker.advance
    monkeypatch.setattr(
        pitch.Tracker, "advance", lambda *given: (trackers.add(given[0]), advance(*given))
    )

    for level in feature_set(name).levels:
        pattern = NOT_LPC if name == "compare" else FREE_OF_FORMANTS
        assert close_cells(signal, Feature(name, level), pattern).mean() >= 0.99, level
    frames = (len(signal) - 960) // 160 + 1
    assert {frames - tracker.decided for tracker in trackers} == {horizon - 1}


def test_functionals_of_a_signal_of_many_excerpts_agree():
    signal = np.concatenate([speech(3, seed=seed) for seed in range(10)])

    assert close_cells(signal, Feature("compare"), NOT_LPC).mean() >= 0.995
    assert close_cells(signal, Feature("egemaps")).all()
