from pathlib import Path

import numpy as np
import pytest
import soundfile

from paravox.corpus import load_corpus


@pytest.fixture
def wav(tmp_path, monkeypatch):
    """Write synthetic recordings in the working folder. Channel n is a tone of 110 (n + 1) Hz."""
    monkeypatch.chdir(tmp_path)

    def write(*names, seconds=3, channels=1, rate=8000):
        time = np.arange(round(seconds * rate))[:, None] / rate
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            tones = np.sin(2 * np.pi * 110 * np.arange(1, channels + 1) * time) / 2
            soundfile.write(name, tones, rate, format="WAV")

    return write


@pytest.fixture
def read(wav):
    """Load a table whose lines are given with " / " between them."""

    def load(text, name="t.csv", **options):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return load_corpus(name, **options)

    return load
