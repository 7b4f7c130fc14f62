import numpy as np
import pytest

from paravox.errors import InputError
from tests.sounds import from_array

TONE = (0.5 * np.sin(np.arange(1600) / 5)).astype(np.float32)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("int8", [-128, 0, 64]),
        ("uint8", [0, 128, 192]),
        ("int16", [-32768, 0, 16384]),
        (">i2", [-32768, 0, 16384]),
        ("int32", [-(2**31), 0, 2**30]),
        ("float16", [-1, 0, 0.5]),
        ("float64", [-3, 0, 0.5]),  # Clipped, not wrapped round.
    ],
)
def test_samples_are_scaled_by_their_type(dtype, values):
    assert from_array(np.array(values, dtype), 16000).samples.tolist() == [-1, 0, 0.5]


def test_a_ready_signal_is_not_copied():
    long = np.tile(TONE, 1000)

    assert np.shares_memory(from_array(long, 16000).samples, long)


def test_the_callers_array_is_never_changed():
    loud = 4 * TONE

    assert from_array(loud, 16000).samples.max() == 1
    np.testing.assert_array_equal(loud, 4 * TONE)


@pytest.mark.parametrize(
    "signal",
    [
        TONE[None],
        TONE[:, None],
        TONE[None, None],
        TONE.tolist(),
        np.stack([2 * TONE, 0 * TONE]),
        np.column_stack([2 * TONE, 0 * TONE]),
        np.repeat(TONE, 2)[::2],
    ],
)
def test_each_usual_shape_is_understood(signal):
    np.testing.assert_array_equal(from_array(signal, 16000.0).samples, TONE)


def test_rows_are_channels_once_one_is_chosen():
    rows = np.stack([0 * TONE, 0 * TONE, TONE])

    np.testing.assert_array_equal(from_array(rows, 16000, channel=2).samples, TONE)


@pytest.mark.parametrize(
    ("signal", "rate", "message"),
    [
        (np.zeros((4, 16000)), 16000, r"shape \(4, 16000\)"),  # A batch, or four channels?
        (np.zeros((300, 400)), 16000, "shape"),
        (np.zeros((2, 2, 100)), 16000, "shape"),
        (0.5, 16000, "shape"),
        ([[0.1, 0.2], [0.3]], 16000, "not an array"),
        ([], 16000, "no samples"),
        ([1, 2, 3], 16000, "int64"),
        (TONE * 1j, 16000, "complex"),
        (TONE * 32768, 16000, "divide them by 32768"),
        (np.full(10, 1e300), 16000, "infinite"),
        (TONE, 16, "16 Hz"),
        (TONE, 44100.5, "whole number"),
        (TONE, "16000", "'16000' Hz"),
        (TONE, None, "sample rate"),
        (TONE, float("nan"), "sample rate"),
    ],
)
def test_what_is_unclear_gets_a_message(signal, rate, message):
    with pytest.raises(InputError, match=message):
        from_array(signal, rate)
