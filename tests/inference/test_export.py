"""ONNX Runtime alone gives the scores of `predict`."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import paravox
from paravox.audio.preparation import Preparation
from paravox.features.encoders.graph import compiled
from paravox.inference.export.preparation import prepared
from paravox.runtime.onnx import start
from paravox.systems.fusion import Fusion
from tests.features.encoders.planted import write_whisper


@pytest.fixture(scope="module")
def train(voices, tmp_path_factory):
    encoder = write_whisper(tmp_path_factory.mktemp("encoder"), positions=100)  # Chunks of 2 s.

    def trained(system="whisper-lda", corpus=None, name=":units", **options):
        corpus = corpus or paravox.load_corpus(voices, "style")
        settings = {f"{system}.features": f"{encoder}{name}"}
        return paravox.train(corpus, system, settings=settings, **options)

    return trained


@pytest.fixture(scope="module")
def model(train):
    return train("whisper-robust")


@pytest.fixture(scope="module")
def signals(voices):
    import soundfile

    files = sorted(voices.parent.glob("wav/*"))[::9]
    clips = [soundfile.read(file, dtype="float32")[0] for file in files]
    pause = np.random.default_rng(0).normal(0, 1e-4, 20_000).astype(np.float32)
    padded, long = np.r_[pause, clips[0], pause], np.concatenate(clips * 2)
    return [*clips, padded, long, clips[1][3000:3960], clips[2] / 300, clips[3] * 20]


def check_agreement(model, signals, path):
    run = start(model.export(path).read_bytes())
    expected = [row.scores for row in model.iter_predict(signals, 16000)]

    assert np.ptp(expected, axis=0).max() > 0.1
    assert np.array([run(samples=one)[0] for one in signals]) == pytest.approx(
        np.array(expected), abs=1e-4
    )


@pytest.mark.parametrize(
    ("system", "name", "precision"),
    [
        ("whisper-lda", ":units", "float32"),
        ("whisper-lda", "", "int8"),
        ("whisper-robust", ":units", "float32"),
        ("whisper-robust", ":units", "int8"),
    ],
)
def test_padded_long_short_faint_and_overloud_clips_get_the_same_scores(
    train, signals, tmp_path, system, name, precision
):
    check_agreement(train(system, name=name, precision=precision), signals, tmp_path / "model.onnx")


def test_the_graph_trims_and_normalises_as_the_systems_do():
    rng, preparation = np.random.default_rng(0), Preparation(trim=True, normalise=True)
    in_graph, cut = compiled(partial(prepared, preparation=preparation), np.float32), 0
    for _ in range(300):
        # A few stretches of noise, each of its own length and level, on an offset.
        lengths = np.geomspace(960, 16_000)[rng.integers(50, size=rng.integers(1, 6))].astype(int)
        levels = 10 ** rng.uniform(-3, -0.5, len(lengths)) * (rng.random(len(lengths)) > 0.1)
        signal = np.float32(rng.normal(rng.normal(0, 0.01), np.repeat(levels, lengths)))
        if np.ptp(signal):
            expected = preparation(signal)
            assert np.array_equal(in_graph(signal), expected)
            cut += len(expected) < len(signal)
    assert cut > 100


def test_a_rating_is_exported_too(train, table, signals, tmp_path):
    ratings = table.assign(effort=table["style"].factorize()[0] + np.linspace(0, 0.5, len(table)))
    model = train(corpus=paravox.load_corpus(ratings, "effort"), task="regression")

    assert not model.classes
    check_agreement(model, signals, tmp_path / "model.onnx")


@pytest.mark.parametrize("rule", ["product", "sum"])
def test_a_fusion_that_kept_one_member_is_exported_too(model, signals, tmp_path, rule):
    ensemble = replace(
        model.saved.ensemble, weights={"whisper-robust": 0.3}, fusion=Fusion(rule), temperature=1.7
    )
    fused = paravox.Model(replace(model.saved, ensemble=ensemble))

    check_agreement(fused, signals, tmp_path / "model.onnx")


def test_what_predict_gives_no_class_gets_no_scores(model, signals, tmp_path):
    run, clip = start(model.export(tmp_path / "model.onnx").read_bytes()), signals[0]

    for signal in (clip[:0], clip[:1], clip[:959], clip * 0, clip * 0 + 0.5, np.r_[clip, np.nan]):
        assert np.isnan(run(samples=signal.astype(np.float32))[0]).all()


def test_the_command_writes_a_valid_graph_that_names_its_classes(command, model, tmp_path):
    import onnx

    saved, path = model.save(tmp_path / "model.paravox"), tmp_path / "model.onnx"
    for _ in range(2):  # An earlier export is replaced.
        assert command("export", saved, "-o", path)[0] == 0

    onnx.checker.check_model(path)
    metadata = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    assert tuple(json.loads(metadata["classes"])) == model.classes
    assert metadata["sample_rate"] == "16000"

    path.write_text("notes")
    assert command("export", saved, "-o", path)[0] == 2
    assert command("export", saved, "-o", saved, "--force")[0] == 2
    assert path.read_text() == "notes"


@pytest.mark.parametrize("system", ["whisper-svm", "egemaps-svm"])
def test_any_other_model_is_told_what_can_be_exported(command, train, voices, tmp_path, system):
    corpus = paravox.load_corpus(voices, "style")
    other = train(system) if "whisper" in system else paravox.train(corpus, system)

    status, _, messages = command("export", other.save(tmp_path / "m"), "-o", tmp_path / "m.onnx")

    assert status == 2
    assert f"answers with {system}" in messages
    assert "--systems whisper-lda" in messages
    assert not (tmp_path / "m.onnx").exists()
