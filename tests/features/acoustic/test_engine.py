"""One signal gives one result, whatever the route; and what cannot be analysed is refused."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paravox.errors import InputError
from paravox.features.acoustic import Acoustic, engine, timing, voc
from paravox.features.base import Feature
from tests.features.acoustic.signals import EVERYTHING, buzz, duet, speech


def streamed(blocks, rate, features):
    return [np.vstack(rows) for rows in zip(*Acoustic.stream(blocks, rate, features), strict=True)]


def assert_same(tables, others):
    for feature, rows, other in zip(EVERYTHING, tables, others, strict=True):
        np.testing.assert_array_equal(rows, other, str(feature), strict=True)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 24 * 16000), max_size=30))
def test_a_stream_gives_the_whole_signals_values_however_it_is_cut(cuts):
    signal = np.tile(speech(2), 12)

    whole = Acoustic.compute(signal, 16000, EVERYTHING)
    assert_same(streamed(np.split(signal, sorted(cuts)), 16000, EVERYTHING), whole)


@pytest.mark.parametrize("excerpt_frames", [64, 77, 150])
@pytest.mark.parametrize("sound", ["speech", "bass", "duet", "odd rate"])
def test_excerpts_leave_no_seams(sound, excerpt_frames, monkeypatch):
    rate = 11025 if sound == "odd rate" else 16000
    # A bass has the longest periods to look back for, and a duet leaves the most frames open.
    signal = {"bass": buzz(56, 3), "duet": duet(3)}.get(sound, speech(3, rate=rate))
    at_once = Acoustic.compute(signal, rate, EVERYTHING)

    monkeypatch.setattr(engine, "_EXCERPT_FRAMES", excerpt_frames)
    assert_same(Acoustic.compute(signal, rate, EVERYTHING), at_once)


@pytest.mark.parametrize("beyond", [0, 1, 159, 160, 161, 800])
def test_a_signal_that_ends_just_after_an_excerpt_has_no_seam(beyond, monkeypatch):
    signal = speech(1)[: 960 + 63 * 160 + beyond]
    at_once = Acoustic.compute(signal, 16000, EVERYTHING)

    monkeypatch.setattr(engine, "_EXCERPT_FRAMES", 64)
    assert_same(Acoustic.compute(signal, 16000, EVERYTHING), at_once)


def test_a_feature_is_the_same_alone_as_among_others():
    signal = speech(12)

    alone = [Acoustic.compute(signal, 16000, [feature])[0] for feature in EVERYTHING]
    assert_same(alone, Acoustic.compute(signal, 16000, EVERYTHING))


def test_threads_do_not_disturb_each_other():
    signals = [speech(0.5 + seed / 10, seed=seed) for seed in range(8)] * 3
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(Acoustic.compute, signals, repeat(16000), repeat(EVERYTHING)))

    for signal, tables in zip(signals, together, strict=True):
        assert_same(tables, Acoustic.compute(signal, 16000, EVERYTHING))


def test_the_arrays_type_and_layout_do_not_matter():
    signal = speech(0.5)
    strided = np.stack([signal, signal], axis=1, dtype=np.float64)[:, 0]

    assert_same(*(Acoustic.compute(x, 16000, EVERYTHING) for x in (signal, strided)))


def test_a_stream_of_frames_takes_no_more_memory_for_being_longer(monkeypatch):
    monkeypatch.setattr(voc, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(voc, "_ROWS_AT_ONCE", 500)
    block, features = speech(5), [one for one in EVERYTHING if one.level != "functionals"]

    def peak_bytes(blocks):
        tracemalloc.start()
        for _ in Acoustic.stream(repeat(block, blocks), 16000, features):
            pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # Loads the kernels.
    assert peak_bytes(40) < 1.1 * peak_bytes(8)


@given(
    st.sampled_from(["noise", "clicks", "square", "constant", "sweep"]),
    st.integers(8000, 50000),
    st.floats(0.061, 0.5),
    st.sampled_from([4e-5, 1e-3, 1, 50]),
)
def test_any_signal_at_any_rate_gives_finite_values(sound, rate, seconds, level):
    time_s, chance = np.arange(int(seconds * rate)) / rate, np.random.default_rng(rate)
    signal = {
        "noise": chance.normal(size=len(time_s)),
        "clicks": chance.random(len(time_s)) < 0.003,
        "square": np.sign(np.sin(2 * np.pi * chance.uniform(45, 1100) * time_s)),
        "constant": np.ones(len(time_s)),
        "sweep": np.sin(2 * np.pi * (40 + 1500 * time_s) * time_s),
    }[sound]

    for feature, rows in zip(
        EVERYTHING, Acoustic.compute(level * signal, rate, EVERYTHING), strict=True
    ):
        assert rows.dtype == np.float32
        assert np.isfinite(rows).all(), feature


@pytest.mark.parametrize("feature", EVERYTHING, ids=lambda one: f"{one.name}-{one.level}")
def test_one_frame_is_enough_and_a_sample_less_is_refused(feature):
    signal = buzz(200, timing.shortest_s(feature))

    assert len(Acoustic.compute(signal, 16000, [feature])[0]) >= 1
    for short in (signal[:-1], signal[:0]):
        with pytest.raises(InputError, match="too short"):
            Acoustic.compute(short, 16000, [feature])


@pytest.mark.parametrize("rate", [0, 7999, 384001])
def test_a_rate_out_of_range_is_refused_before_anything_is_read(rate):
    with pytest.raises(InputError, match=f"{rate} Hz.*Resample"):
        Acoustic.stream([], rate, EVERYTHING)


@pytest.mark.parametrize("sample", [np.nan, np.inf, -np.inf])
def test_samples_that_are_no_numbers_are_refused(sample):
    with pytest.raises(InputError, match="NaN or infinite"):
        Acoustic.compute(np.r_[buzz(200), sample], 16000, EVERYTHING)


def test_functionals_of_five_hours_are_refused_but_frames_are_not():
    hours = np.broadcast_to(np.float32(0), 5 * 3600 * 16000)

    with pytest.raises(InputError, match=r"4 hours.*--window"):
        Acoustic.compute(hours, 16000, [Feature("egemaps")])
    assert len(next(Acoustic.stream([hours], 16000, [Feature("egemaps", "frames")]))[0]) > 0


def test_names_and_limits_come_without_numba():
    code = "import sys, paravox.features.acoustic; sys.exit('numba' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
