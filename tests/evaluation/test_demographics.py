"""Age and sex as a confound, and the measures that carry a decision."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.corpus import Clip
from paravox.corpus.task import Task
from paravox.evaluation.baselines.demographics import traits
from tests.features.voice.synthesis import vowel

SPEAKERS = 20


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """Synthetic patients, whose vowels are 15 dB noisier, and who are 30 years older."""
    folder, rng, rows = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0), []
    for n in range(SPEAKERS):
        signal = vowel(rng.uniform(100, 200), 0.5, snr_db=rng.normal(30 - 15 * (n % 2)))
        soundfile.write(file := folder / f"{n}.wav", signal * rng.uniform(0.3, 1), 16000)
        age, sex = 40 + 30 * (n % 2) + n // 2, "fm"[n // 2 % 2]
        rows.append((str(file), f"s{n}", ("control", "patient")[n % 2], age, sex))
    return pd.DataFrame(rows, columns=["file", "speaker", "group", "Age (years)", "Sex"])


def evaluated(table, label="group", **options):
    return paravox.evaluate(paravox.load_corpus(table, label), "voice-svm", folds=4, **options)


def test_the_audit_and_the_report_name_a_confound_and_the_measures(clinic, tmp_path):
    result = evaluated(clinic)
    results = result.findings
    (issue,) = (one for one in results.audit if "Age (years)" in one.message)
    result.save(tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text()

    assert "'Age (years)' with 100 %" in issue.message
    assert issue.clips == [
        "control: a mean Age (years) of 44.5, 50 % with Sex 'f'",
        "patient: a mean Age (years) of 74.5, 50 % with Sex 'f'",
    ]
    assert [row.system for row in results.primary.rows] == ["voice-svm", "demographics", "shortcut"]
    assert results.primary.row("demographics").score.value == 1
    assert "does not beat a linear model of Age (years) and Sex alone" in page

    hnr = next(one for one in results.decisive.measures if one.name == "hnr_db")
    assert [median for _, median, _ in hnr.quartiles] == pytest.approx([30, 15], abs=1.5)
    assert "f0_median_hz" not in [one.name for one in results.decisive.measures]
    assert "hnr_db" in page
    assert "except that voice-svm read the original sample rate" in page


def test_matched_groups_get_a_row_and_no_caution(clinic):
    matched = clinic.assign(**{"Age (years)": 40 + clinic.index // 2 % 2})
    results = evaluated(matched).findings

    assert not [one for one in results.audit if "Age" in one.message]
    assert results.primary.row("demographics").score.value <= 0.55


def test_ratings_have_the_row_and_the_measures_too(clinic):
    rated = clinic.drop(columns="group").assign(severity=clinic["Age (years)"] / 10)
    results = evaluated(rated, "severity", task="regression").findings

    assert results.primary.row("demographics").score.value > 0.9
    assert results.decisive.groups == ["low ratings", "high ratings"]


def found(label="group", **columns):
    rows = pd.DataFrame(columns).to_dict("records")
    clips = [Clip("a.wav", Path("a.wav"), columns=row) for row in rows]
    return {one.name: one.values.tolist() for one in traits(clips, Task(label, ("a", "b")))}


def test_columns_are_found_as_people_name_and_fill_them():
    assert found(speaker_age=["61,5", "70"], GENDER=["F", "m"]) == {
        "speaker_age": [61.5, 70],
        "GENDER": ["F", "m"],
    }
    assert found(age_group=["20-29", "n/a", "30-39"]) == {"age_group": ["20-29", "", "30-39"]}
    assert found(sex=["1", "2"]) == {"sex": ["1", "2"]}


def test_the_label_a_constant_and_lookalikes_are_no_traits():
    two = ["1", "2"]

    assert found("gender", gender=two, age=["40", "40"]) == {}
    assert found(stage=two, language=two, age_at_onset=two) == {}
