import numpy as np
import pytest

from paravox.features import Feature, compute, resolve


@pytest.fixture
def noise():
    """One second without silence, whose level swells."""
    rng = np.random.default_rng(0)
    return (rng.uniform(-1, 1, 16000) * np.linspace(0.05, 0.5, 16000)).astype(np.float32)


@pytest.fixture
def encode():
    def vector(name, signal):
        (rows,) = compute(signal, 16000, [resolve(Feature(str(name)))])
        assert rows.shape[0] == 1
        assert rows.dtype == np.float32
        return rows[0]

    return vector
