"""ONNX Runtime alone gives the scores of `predict`."""

import json
from dataclasses import replace

import numpy as np
import pytest

import paravox
from paravox.features.encoders.graph import start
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
    return train()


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


@pytest.mark.parametrize("name", [":units", ":units:int8", ""])
def test_padded_long_short_faint_and_overloud_clips_get_the_same_scores(
    train, signals, tmp_path, name
):
    check_agreement(train(name=name), signals, tmp_path / "model.onnx")


def test_a_rating_is_exported_too(train, table, signals, tmp_path):
    ratings = table.assign(effort=table["style"].factorize()[0] + np.linspace(0, 0.5, len(table)))
    model = train(corpus=paravox.load_corpus(ratings, "effort"), task="regression")

    assert not model.classes
    check_agreement(model, signals, tmp_path / "model.onnx")


@pytest.mark.parametrize("rule", ["product", "sum"])
def test_a_fusion_that_kept_one_member_is_exported_too(model, signals, tmp_path, rule):
    ensemble = replace(
        model.saved.ensemble, weights={"whisper-lda": 0.3}, fusion=Fusion(rule), temperature=1.7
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
