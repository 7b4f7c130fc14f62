import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from paravox.features.acoustic.functionals import Selection, Summary
from paravox.features.acoustic.functionals.temporal import runs


def summarise(contours, names, **settings):
    table = np.atleast_2d(np.array(contours, np.float32))
    summary = Summary(Selection(range(len(table)), names.split(), **settings))
    return summary(table, [table.shape[1]]).reshape(len(table), -1).squeeze()


@given(st.integers(3, 700), st.integers(2, 20), st.booleans(), st.integers(0, 1000))
def test_statistics_are_those_of_numpy_and_scipy(frames, contours, drop_zeros, seed):
    rng = np.random.default_rng(seed)
    table = rng.gamma(2, 3, (contours, frames)).astype(np.float32) - 2
    table[:, 3:] *= rng.random((contours, frames - 3)) < 0.7
    found = summarise(
        table,
        "amean stddev skewness kurtosis rqmean flatness maxPos quartile1 percentile99.0 risetime",
        drop_zeros=drop_zeros,
    )

    for row, ours in zip(table.astype(float), found, strict=True):
        x = row[row != 0] if drop_zeros else row
        expected = [
            *(x.mean(), x.std(), stats.skew(x), stats.kurtosis(x, fisher=False)),
            *(np.sqrt(np.mean(x**2)), stats.gmean(abs(x[x != 0])) / abs(x).mean()),
            *(x.argmax() / len(x), *np.percentile(x, [25, 99]), np.mean(np.diff(x) > 0)),
        ]
        assert ours == pytest.approx(expected, rel=1e-4, abs=1e-4)


@given(st.integers(750, 20_000), st.booleans(), st.integers(0, 1000))
def test_percentiles_of_long_contours_are_numpys_however_the_values_crowd(frames, drop_zeros, seed):
    normal = np.random.default_rng(seed).normal(size=frames)
    crowds = normal**9, np.exp(20 * normal), normal.round(), 7 + 1e-6 * normal, np.full(frames, -3)
    table = np.array([normal, np.sort(normal), np.maximum(normal, 0), *crowds]).clip(max=1e30)
    names = """percentile1.0 percentile20.0 quartile1 quartile2 quartile3 percentile80.0
        percentile99.0"""
    found = summarise(table, names, drop_zeros=drop_zeros)

    for row, ours in zip(table.astype(np.float32).astype(float), found, strict=True):
        expected = np.percentile(row[row != 0] if drop_zeros else row, [1, 20, 25, 50, 75, 80, 99])
        np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-30)


def test_trends_are_least_squares_fits_in_shares_of_the_range():
    i = np.arange(200)
    x = (3 + 0.03 * i - 1e-4 * i**2 + np.random.default_rng(0).normal(0, 0.1, 200)).astype("f4")
    line, parabola, extent = np.polyfit(i, x, 1), np.polyfit(i, x, 2), np.ptp(x)
    found = summarise(x, "linregc1 linregc2 qregc1 qregc2 qregerrQ", frames_per_unit=100)

    fits = np.array([100 * line[0], line[1] - x.min(), 100**2 * parabola[0], 100 * parabola[1]])
    assert found[:4] == pytest.approx(fits / extent, rel=1e-3)
    assert found[4] == pytest.approx(np.var(x - np.polyval(parabola, i)) / extent**2, rel=1e-3)


def test_linear_prediction_solves_the_normal_equations():
    x = np.convolve(np.random.default_rng(0).normal(size=500), [1, 0.6, 0.3])
    r = np.correlate(x, x, "full")[len(x) - 1 :]

    expected = -linalg.solve_toeplitz(r[:5], r[1:6])
    assert summarise(x, "lpc0 lpc1 lpc2 lpc3 lpc4") == pytest.approx(expected, abs=1e-4)


def test_peaks_ignore_ripple_and_slopes_run_from_turn_to_turn():
    # Peaks at frames 2 (10) and 8 (8), a valley at 6 (0). The 5.2 is ripple on the way down.
    x = [0, 5, 10, 5, 5.2, 2, 0, 4, 8, 6, 4]
    names = "meanPeakDist peakMeanAbs peakRangeAbs meanRisingSlope meanFallingSlope"

    # Rises of 10 and 8 take 20 ms each. The fall of 10 takes 40 ms; the last, of 4, is not negated.
    assert summarise(x, names) == pytest.approx([0.06, 9, 2, (500 + 400) / 2, (250 - 200) / 2])


def test_segments_end_where_a_quarter_level_is_crossed():
    # The three-frame average crosses 1/4 at frame 5 and 3/4 at 15. The first boundary lies at -1.
    x = [0] * 5 + [1] * 10 + [0] * 5

    found = summarise(x, "meanSegLen maxSegLen minSegLen segLenStddev")
    assert found == pytest.approx([0.08, 0.10, 0.06, 0.02])


def test_runs_bridge_one_frame_and_need_three():
    present = np.array([mark == "#" for mark in "##.##..##..###"])

    assert runs(present, 100) == pytest.approx((2, 0.03, 0.04, 0.02, 0.01))
    assert runs(present, 1) == pytest.approx((1, 0.04, 0.04, 0.04, 0))


def test_a_contour_of_zeros_alone_gives_zeros_and_leaves_its_neighbours_be():
    found = summarise(
        [[1, 0, 3], [0, 0, 0], [0, 4, 0]], "amean flatness quartile2", drop_zeros=True
    )

    assert found == pytest.approx(np.array([[2, np.sqrt(3) / 2, 2], [0, 0, 0], [4, 1, 4]]))
