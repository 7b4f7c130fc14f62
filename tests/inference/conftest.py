import numpy as np
import pytest
import soundfile

import paravox


@pytest.fixture(scope="session")
def corpus(voices):
    return paravox.load_corpus(voices, label="style")


@pytest.fixture(scope="session")
def model_path(corpus, tmp_path_factory):
    """The default fusion, trained on the synthetic corpus without its first speaker."""
    others = corpus.take(n for n, clip in enumerate(corpus.clips) if clip.speaker != "voice01")
    return paravox.train(others).save(tmp_path_factory.mktemp("model") / "style.paravox")


@pytest.fixture(scope="session")
def model(model_path):
    return paravox.load_model(model_path)


@pytest.fixture(scope="session")
def speech(corpus):
    """Signals of the speaker whom the model has not heard."""
    clips = (clip for clip in corpus.clips if clip.speaker == "voice01")
    return [soundfile.read(clip.path, dtype="float32")[0] for clip in clips]


@pytest.fixture
def interview(speech, tmp_path):
    """Speech from 0 to 3 s, a room's noise to 6 s, speech to 9 s, zeros to 11 s, speech to 12 s."""
    talk, room = np.concatenate(speech), np.random.default_rng(0).normal(0, 0.002, 48000)
    parts = [talk[:48000], room, talk[48000:96000], np.zeros(32000), talk[96000:112000]]
    soundfile.write(tmp_path / "interview.wav", np.concatenate(parts), 16000)
    return tmp_path / "interview.wav"
