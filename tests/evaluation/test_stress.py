"""`--stress` finds planted weaknesses, and changes no other result."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.audio.stress import CHANGES
from tests.sounds import voice


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """`loud` can only be told by level, and `hz` by pitch."""
    folder, rng, rows = tmp_path_factory.mktemp("planted"), np.random.default_rng(0), []
    time_s = np.arange(8000) / 16000
    for n in range(48):
        loud, hz = n % 2, rng.uniform(120, 260)
        buzz = (hz * time_s % 1 - 0.5) * np.hanning(8000) + voice(0.5, seed=n) / 100
        soundfile.write(folder / f"{n}.wav", buzz * (0.8 if loud else 0.08), 16000)
        rows.append((str(folder / f"{n}.wav"), f"s{n // 8}", "loud" if loud else "soft", hz))
    return pd.DataFrame(rows, columns=["file", "speaker", "loud", "hz"])


def by_change(result, system):
    return {row.change: row.differences[system] for row in result.findings.stress.changes}


def test_a_model_that_goes_by_level_fails_at_a_low_one(planted, tmp_path, command):
    planted.to_csv(tmp_path / "labels.csv", index=False)
    arguments = "evaluate", tmp_path / "labels.csv", "--label", "loud", "--systems", "egemaps-svm"
    status, _, verdict = command(*arguments, "--folds", 3, "--stress", "-o", tmp_path / "with")
    command(*arguments, "--folds", 3, "-o", tmp_path / "without")
    stressed, plain = (
        json.loads((tmp_path / name / "results.json").read_text()) for name in ("with", "without")
    )
    rows = {row["change"]: row for row in stressed["stress"]["changes"]}

    assert status == 0
    assert stressed["scoreboards"] == plain["scoreboards"]
    assert stressed["stress"]["as_recorded"]["egemaps-svm"]["value"] == 1
    assert rows["low level"]["scores"]["egemaps-svm"]["value"] == 0.5
    assert rows["low level"]["differences"]["egemaps-svm"]["high"] < 0
    assert rows["microphone"]["differences"]["egemaps-svm"]["value"] == 0
    assert not any(row["met_in_training"] for row in rows.values())
    assert "microphone" in verdict.partition("holds with")[2].partition(";")[0]
    assert "low level (50.0 %)" in verdict.partition("fails with")[2]
    assert all(one.description in (tmp_path / "with/report.html").read_text() for one in CHANGES)
    assert (tmp_path / "with/figures/stress.svg").is_file()


def test_ratings_are_stressed_and_the_kinds_met_in_training_are_named(planted):
    corpus, settings = paravox.load_corpus(planted, "hz"), {"all.copies": 1}
    result = paravox.evaluate(corpus, task="regression", folds=2, settings=settings, stress=True)
    new = {row.change for row in result.findings.stress.changes if not row.met_in_training}

    assert new == {"MP3", "clipping"}
    assert result.findings.stress.as_recorded["fusion"].value > 0.7
    assert abs(by_change(result, "fusion")["low level"].value) < 0.05


def test_devel_meets_a_fit_that_has_not_learnt_it(planted):
    lots = np.random.default_rng(1).permutation(planted.loud)
    table = planted.assign(loud=lots, partition=np.where(planted.speaker < "s4", "train", "devel"))
    settings = {"compare-svm.C": 1}
    result = paravox.evaluate(
        paravox.load_corpus(table, "loud"), "compare-svm", settings=settings, stress=True
    )

    assert result.findings.stress.as_recorded["compare-svm"].value < 0.8  # Learnt, it would be 1.


def test_a_network_is_stressed_too(planted):
    pytest.importorskip("torch")
    corpus = paravox.load_corpus(planted, "loud")
    result = paravox.evaluate(corpus, "mel-gru", epochs=1, folds=2, stress=True)
    assert len(by_change(result, "mel-gru")) == len(CHANGES)
