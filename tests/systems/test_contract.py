"""Every system trains, saves, loads and predicts, under every protocol, on tiny synthetic clips."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.systems.catalog import PRESETS, SYSTEMS
from tests.features.encoders import tiny

SMALL = {"cells": 4, "dense": 8, "frames": 30, "words": 16, "C": 0.01, "max_seconds": 0.3}
SMALL |= {"floors_db": -45, "neighbours": 1, "channels": 2}
ENCODERS = {"whisper": "whisper", "wav2vec2": "wav2vec2", "deepspectrum": "resnet"}


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    """Eight speakers with four clips each, of 0.15 to 0.35 s, and three kinds of label."""
    folder, rng, rows = tmp_path_factory.mktemp("tones"), np.random.default_rng(0), np.arange(32)
    for row in rows:
        time_s = np.arange(rng.integers(2400, 5600)) / 16000
        tone = 0.2 * np.sin(2 * np.pi * (150 + 150 * (row % 2)) * time_s)
        soundfile.write(folder / f"{row}.wav", tone + rng.normal(0, 0.02, len(tone)), 16000)
    table = pd.DataFrame(
        {"file": [str(folder / f"{row}.wav") for row in rows], "speaker": rows // 4}
    )
    return table.assign(tone=rows % 2, rating=rows % 2 + rng.random(32), ill=rows // 4 % 2)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Return the options that make some systems quick."""
    encoders = {name: tmp_path_factory.mktemp(name) for name in ENCODERS}
    for name, folder in encoders.items():
        tiny.save(ENCODERS[name], folder)

    def options(names):
        settings = {}
        for system in map(SYSTEMS.get, names):
            own = {key: value for key, value in SMALL.items() if hasattr(system.learner, key)}
            if folder := encoders.get(system.name.partition("-")[0]):
                _, colon, variant = system.features[0].name.partition(":")
                own["features"] = f"{folder}{colon}{variant}"
            settings |= {f"{system.name}.{key}": value for key, value in own.items()}
        return {"epochs": 2, "settings": settings}

    return options


PROTOCOLS = {
    "tone": ["folds", "official", "second corpus"],
    "ill": ["stratified speakers"],
    "rating": ["folds", "official", "second corpus"],
}


def able(label):
    return [n for n, s in SYSTEMS.items() if s.learner.supports_regression or label != "rating"]


@pytest.fixture(scope="module")
def fold_and_model(tones, small, tmp_path_factory):
    """Return a fold's predictions and the model of its training clips, for all systems at once."""

    @cache
    def run(label, protocol):
        table, names = tones, able(label)
        options = small(names) | {"task": "regression" if label == "rating" else None}
        if protocol == "official":
            table = tones.assign(partition=np.repeat(["train", "devel", "test"], [16, 8, 8]))
        corpus = paravox.load_corpus(table, label)
        if protocol == "second corpus":
            own, other = corpus.take(range(24)), corpus.take(range(24, 32))
            result = paravox.evaluate(own, names, test=other, **options)
        else:
            folds = 2 if protocol == "folds" else None
            result = paravox.evaluate(corpus, names, folds=folds, **options)
        fold = result.predictions.query("fold in ('2', 'test')")
        rest = corpus.take(np.flatnonzero(~table.file.isin(fold.file)))
        path = paravox.train(rest, names, **options).save(tmp_path_factory.mktemp("m") / "model")
        return fold, paravox.load_model(path)

    return run


@pytest.mark.parametrize(
    ("label", "protocol", "name"),
    [
        (label, protocol, name)
        for label, protocols in PROTOCOLS.items()
        for protocol in protocols
        for name in [*able(label), "fusion"]
    ],
)
def test_a_saved_model_gives_the_scores_of_its_fold(fold_and_model, label, protocol, name):
    fold, model = fold_and_model(label, protocol)
    fold = fold[fold.system == name]
    alone = replace(model, saved=replace(model.saved, ensemble=model.saved.ensemble.subset(name)))

    predicted = alone.predict(list(fold.file))

    columns = ["prediction"] if label == "rating" else ["score_0", "score_1"]
    expected = fold[columns].to_numpy(float)
    assert predicted[columns].to_numpy(float) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("preset", ["best", "compare2018"])
def test_a_preset_that_chooses_its_members_learns_the_tones(tones, small, preset, tmp_path):
    recipe, corpus = PRESETS[preset].recipe, paravox.load_corpus(tones, "tone")
    options = small(system.name for system in recipe.systems)

    result = paravox.evaluate(corpus, preset, folds=2, **options)
    model = paravox.train(corpus.take(range(24)), preset, **options)

    fused = result.predictions.query("system == 'fusion'")
    assert np.mean(fused.prediction == fused.truth) > 0.9
    predicted = paravox.load_model(model.save(tmp_path / "model")).predict(list(tones.file[24:]))
    assert list(predicted.prediction) == list(tones.tone[24:].astype(str))


@pytest.mark.parametrize(
    "name", [name for name, system in SYSTEMS.items() if not system.learner.supports_regression]
)
def test_a_system_that_rests_on_posteriors_refuses_ratings(tones, name):
    with pytest.raises(paravox.InputError, match="cannot learn ratings"):
        paravox.evaluate(paravox.load_corpus(tones, "rating"), name, task="regression")


def test_wagners_comparison_has_its_tables_and_figure_and_says_what_it_cut(tones, small, tmp_path):
    corpus = paravox.load_corpus(
        tones.assign(partition=np.repeat(["train", "devel", "test"], [16, 8, 8])), "tone"
    )
    options = small(system.name for system in PRESETS["wagner2018"].recipe.systems)
    del options["settings"]["egemaps-svm.C"]
    result = paravox.evaluate(corpus, "wagner2018", **options | {"epochs": 16})
    runs = {run.name: run for run in result.findings.systems}
    assert "fusion" not in runs
    assert {run.folds[0].choice["epoch"] for name, run in runs.items() if "gru" in name} == {15}
    assert [trial.choice["C"] for trial in runs["egemaps-svm"].folds[0].trials] == [
        1e-6,
        1e-5,
        1e-4,
        1e-3,
        1e-2,
    ]
    longer = sum(soundfile.info(file).duration > 0.3 for file in tones.file)
    assert f"cut {longer} of 32 clips" in runs["mel-gru"].notes[0]
    assert any(
        "filters" in figure.name for figure in (result.save(tmp_path).parent / "figures").iterdir()
    )
    with pytest.raises(paravox.InputError, match="a comparison"):
        paravox.train(corpus, "wagner2018")


def test_unlabelled_audio_counts_unless_it_is_held_out_audio(tones, small, tmp_path):
    corpus = paravox.load_corpus(
        tones.assign(partition=np.repeat(["train", "test"], [24, 8])), "tone"
    )
    copy, noise = tmp_path / "copy.flac", tmp_path / "noise.wav"
    soundfile.write(copy, *soundfile.read(tones.file[30]))
    soundfile.write(noise, np.random.default_rng(0).normal(0, 0.1, 4000), 16000)

    def scores(*unlabelled):
        model = paravox.train(corpus, "audeep-svm", unlabelled=unlabelled, **small(["audeep-svm"]))
        return model.predict(tones.file[31]).score_0[0]

    assert scores(copy, tones.file[29]) == scores() != scores(noise)
    with pytest.raises(paravox.InputError, match="would go unused"):
        paravox.train(corpus, unlabelled=noise)
