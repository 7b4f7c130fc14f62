"""A model follows its encoder's folder, which it knows by its digest."""

import shutil

import numpy as np
import pytest

import paravox
from tests.features.encoders.planted import write_whisper

SIGNAL = np.random.default_rng(0).uniform(-0.5, 0.5, 8000)


@pytest.fixture
def moved(voices, tmp_path):
    """A project that has moved since it saved a model, and that model's scores."""
    old = tmp_path / "old"
    settings = {"whisper-lda.features": str(write_whisper(old / "encoders/mine"))}
    model = paravox.train(paravox.load_corpus(voices, "style"), "whisper-lda", settings=settings)
    model.save(old / "models/m.paravox")
    expected = scores(old)
    (tmp_path / "elsewhere").mkdir()
    return old.rename(tmp_path / "elsewhere/new"), expected


def scores(project):
    (row,) = paravox.load_model(project / "models/m.paravox").iter_predict(SIGNAL, 16000)
    return row.scores.tolist()


def test_a_model_finds_the_encoder_that_moved_with_it_or_lies_beside_it(moved, tmp_path):
    project, expected = moved
    assert scores(project) == expected

    write_whisper(tmp_path / "old/encoders/mine", seed=1)  # Another one takes its old place.
    (project / "encoders/mine").rename(project / "models/renamed")
    assert scores(project) == expected


def test_other_weights_under_the_same_name_are_not_taken(moved):
    project, _ = moved
    shutil.rmtree(project / "encoders")
    write_whisper(project / "encoders/mine", seed=1)

    with pytest.raises(paravox.InputError, match=r"no longer in .*old.*beside the model"):
        scores(project)
