"""Saved models rest on the values of released sets, so those never change."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import paravox
from paravox.audio import Recording
from paravox.features import Feature, compute, registry
from tests.inference.freeze import MODELS

# Each column's root mean square for the synthetic voice, as its set's first release gave it.
RELEASED = load_file(Path(__file__).with_name("released.safetensors"))
VOICE = MODELS / "synthetic-voice.flac"


@pytest.mark.parametrize("key", sorted(RELEASED))
def test_a_released_set_keeps_its_values(key):
    (rows,) = compute(Recording(VOICE).read().samples, 16000, [Feature(*key.split())])
    close = np.isclose(np.sqrt(np.mean(np.square(rows, dtype=float), 0)), RELEASED[key], 1e-3, 1e-6)

    # Processors round differently, which moves a few positions of peaks among the functionals.
    assert close.mean() >= (0.99 if "functionals" in key else 1)


def test_an_old_model_opens_in_a_release_with_newer_features(monkeypatch):
    monkeypatch.setattr("paravox.inference.description.VERSION", registry.VERSION + 1)
    assert paravox.load_model(MODELS / "format-1-svms.paravox").predict(VOICE).prediction.item()
