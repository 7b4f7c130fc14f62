"""The vector type against NumPy."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from paravox.features.acoustic import fft
from paravox.simd import (
    LANES,
    any_lane,
    buffer,
    cumulative,
    dot_pairs,
    every_other,
    exp,
    lanes,
    largest,
    log,
    pair_up,
    preceding,
    transpose,
    where,
    widen,
)


@numba.njit(error_model="numpy")
def operate(values, table):
    a, b, out = lanes(values)[0], lanes(values)[1], lanes(table)
    out[0], out[1], out[2] = (a + b) * 0.1, 2 - a / (abs(b) + 1), math.sqrt(abs(-a))
    out[3], out[4] = min(a, b), max(a, 0.5)
    out[5] = where(((a < b) & ~(a == 0)) | (b >= 3), a, -1)
    out[6], out[7], out[8] = preceding(a, b), every_other(a, b), widen(a) * b + 0.1
    out[9] = any_lane(a > b)


@given(arrays(np.float32, (2, LANES), elements=st.floats(-100, 100, width=32)))
def test_lanes_compute_exactly_what_numpy_does(values):
    (a, b), found = values, np.empty((10, LANES))
    operate(values, found)

    expected = [
        *((a + b) * 0.1, 2 - a / (abs(b) + 1), np.sqrt(abs(a))),
        *(np.minimum(a, b), np.maximum(a, 0.5), np.where(((a < b) & (a != 0)) | (b >= 3), a, -1)),
        *(np.r_[a[-1], b[:-1]], values.ravel()[::2], a.astype(float) * b + 0.1),
        np.full(LANES, any(a > b)),
    ]
    np.testing.assert_array_equal(found, expected)


@numba.njit
def work_across(square, sums):
    x = lanes(square)
    lanes(sums)[0], top = cumulative(x[0], x[1]), largest(x[0])
    transpose(x, 1)
    return top


@given(arrays(np.float32, (LANES + 1, LANES), elements=st.integers(-1000, 1000)))
def test_operations_across_the_lanes_are_numpys(rows):
    square, sums = rows.copy(), np.empty(LANES, np.float32)

    assert work_across(square, sums) == rows[0].max()
    np.testing.assert_array_equal(sums, rows[0, -1] + rows[1].cumsum())
    np.testing.assert_array_equal(square, np.vstack([rows[:1], rows[1:].T]))


@numba.njit
def correlate(samples, count, pairs, out):
    pair_up(samples, pairs)
    lanes(out)[0] = dot_pairs(lanes(pairs), pairs, count)


@pytest.mark.parametrize("count", [0, 1, 127, 128, 129, 3000])
@pytest.mark.parametrize("values", [[-32768], [32767], [-32768, -1], range(-32768, 32768)], ids=len)
def test_sums_over_pairs_of_samples_are_exact_at_full_scale_too(values, count):
    samples = np.random.default_rng(count).choice(values, 2 * count + LANES + 1).astype(np.int16)
    found, whole = np.empty(LANES), samples.astype(np.int64)
    correlate(samples, count, np.zeros(len(samples), np.int32), found)

    assert list(found) == [whole[lag:][: 2 * count] @ whole[: 2 * count] for lag in range(LANES)]


@numba.njit(boundscheck=True)
def fetch(array, place, index, out):
    strip = lanes(array, *place)
    lanes(out)[0] = strip[index]
    return len(strip)


TABLE = np.arange(3 * (LANES + 2), dtype=np.float32).reshape(3, -1)
ROW = TABLE[0]


def test_a_strip_runs_along_a_row_or_down_a_table():
    out = np.empty(LANES, np.float32)

    assert (fetch(ROW, (), 2, out), list(out)) == (3, list(ROW[2:]))
    assert (fetch(TABLE, (1,), 2, out), list(out)) == (3, list(TABLE[2, 1:-1]))


@pytest.mark.skipif(
    numba.config.BOUNDSCHECK == 0, reason="NUMBA_BOUNDSCHECK=0 turns every check off"
)
@pytest.mark.parametrize(
    ("array", "place", "index"),
    [
        (ROW, (), 3),
        (ROW, (), -1),
        (ROW[:5], (), 0),
        (TABLE, (0,), 3),
        (TABLE, (3,), 0),
        (TABLE, (-1,), 0),
    ],
)
def test_bounds_checks_catch_any_lane_outside_the_array(array, place, index):
    with pytest.raises(IndexError):
        fetch(array, place, index, np.empty(LANES, np.float32))


@numba.njit
def apply_log_and_exp(positive, exponents):
    for i in range(0, len(positive), LANES):
        lanes(positive)[i], lanes(exponents)[i] = log(lanes(positive)[i]), exp(lanes(exponents)[i])


def test_log_and_exp_are_good_to_float32():
    positive = np.r_[np.geomspace(1e-37, 1e37, 4000), np.linspace(0.5, 2, 3999), 1].astype("f4")
    exponents = np.linspace(-87, 87, 8000, dtype=np.float32)
    logs, powers = positive.copy(), exponents.copy()
    apply_log_and_exp(logs, powers)

    np.testing.assert_allclose(logs, np.log(positive, dtype=float), rtol=3e-7)
    np.testing.assert_allclose(powers, np.exp(exponents, dtype=float), rtol=3e-7)


@numba.njit
def transform(frames, plan, out):
    z, half = lanes(frames), len(frames) // 2
    fft.transform(z, plan)
    for k in range(half // 2 + 1):
        low, high = fft.bins(z, plan, k)
        fft.write(lanes(out), k, low)
        fft.write(lanes(out), half - k, high)


@pytest.mark.parametrize("size", [256, 512, 1024, 4096])
def test_the_fourier_transform_is_numpys(size):
    frames, out = np.random.default_rng(size).normal(size=(size, LANES)), buffer(size + 2)
    transform(frames.astype(np.float32), fft.plan(size), out)

    assert out.ctypes.data % 64 == 0
    np.testing.assert_allclose(out[::2] + 1j * out[1::2], np.fft.rfft(frames, axis=0), atol=1e-4)


@numba.njit
def invert(spectra, plan, work):
    fft.invert(lanes(spectra), plan, work)


@pytest.mark.parametrize("size", [8, 256, 512, 4096])
def test_the_inverse_transform_of_a_real_spectrum_is_numpys(size):
    spectra = np.random.default_rng(size).normal(size=(size // 2 + 1, LANES))
    lags = spectra.astype(np.float32)
    invert(lags, fft.plan(size), buffer(size))

    expected = size * np.fft.irfft(spectra, axis=0)[: len(lags)]
    np.testing.assert_allclose(lags, expected, atol=1e-4)
