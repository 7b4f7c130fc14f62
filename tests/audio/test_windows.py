import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.audio.windows import Windowing
from paravox.errors import InputError


def bounds(window_s, hop_s, samples, cuts=(), rate=100):
    blocks = np.split(np.arange(samples, dtype=np.float32), sorted(cuts))
    found = []
    for first, window in Windowing(window_s, hop_s).cut(blocks, rate):
        np.testing.assert_array_equal(window, np.arange(first, first + len(window)))
        found.append((first, first + len(window)))
    return found


@pytest.mark.parametrize(
    ("window_s", "hop_s", "samples", "expected"),
    [
        (2, 1, 400, [(0, 200), (100, 300), (200, 400)]),
        (2, 2, 450, [(0, 200), (200, 400), (250, 450)]),  # The rest gets a whole window.
        (2, 2, 405, [(0, 200), (200, 400)]),  # But not for 50 ms.
        (2, 1, 150, [(0, 150)]),
        (1, 3, 550, [(0, 100), (300, 400)]),  # Gaps were asked for.
    ],
)
def test_windows_lie_where_they_are_drawn(window_s, hop_s, samples, expected):
    assert bounds(window_s, hop_s, samples) == expected


@given(st.floats(0.06, 4), st.floats(0.01, 6), st.integers(1, 900), st.lists(st.integers(0, 900)))
def test_windows_do_not_depend_on_the_blocks(window_s, hop_s, samples, cuts):
    assert bounds(window_s, hop_s, samples, cuts) == bounds(window_s, hop_s, samples)


def test_a_hop_of_half_samples_does_not_drift():
    assert bounds(0.1, 0.01, 22050 * 3, rate=22050)[200][0] == 44100


def test_audio_between_distant_windows_is_not_kept():
    blocks = (np.zeros(16000, np.float32) for _ in range(2000))
    tracemalloc.start()
    count = sum(1 for _ in Windowing(1, 900).cut(blocks, 16000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert count == 3
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("window_s", "hop_s"), [(None, 1), (0, None), (np.nan, None), (1e9, None), (1, 0), (1, np.inf)]
)
def test_impossible_windows_are_refused(window_s, hop_s):
    with pytest.raises(InputError, match=r"--window|--hop"):
        Windowing.of(window_s, hop_s)
