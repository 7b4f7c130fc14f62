"""`describe` from audio to its page, on synthetic vowels with planted differences."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import lfilter

import paravox

PITCH = "f0_median_hz"


def vowel(f0_hz, rng):
    pulses = np.diff(np.floor(np.arange(9601) * f0_hz / 16000)) + rng.normal(0, 0.01, 9600)
    for formant_hz in rng.normal([700, 1200, 2600], 60):
        pulses = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * formant_hz / 16000), 0.94], pulses)
    return rng.uniform(0.2, 0.8) * pulses / abs(pulses).max()


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """Women speak 80 Hz higher, and most patients are women. Everyone's second take is 15 Hz up."""
    folder, rng, rows = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0), []
    for speaker in range(24):
        is_patient, own_hz = speaker < 12, rng.normal(120, 4)
        is_woman = (speaker % 12 < 10) == is_patient
        for take in ("first", "second"):
            path = folder / f"{speaker}-{take}.wav"
            f0_hz = own_hz + 80 * is_woman + 15 * (take == "second") + rng.normal()
            soundfile.write(path, vowel(f0_hz, rng), 16000)
            rows.append(
                {"file": str(path), "speaker": f"s{speaker}", "take": take, "hz": f0_hz}
                | {"group": "patient" if is_patient else "control", "sex": "mf"[is_woman]}
            )
    return pd.DataFrame(rows)


def described(table, label, measures=PITCH, **options):
    corpora = [
        paravox.load_corpus(one, label) for one in (table if type(table) is list else [table])
    ]
    return paravox.describe(corpora, measures=measures, **options)


def test_the_command_finds_the_planted_difference_first_and_saves_it(clinic, tmp_path, command):
    clinic[clinic.sex == "m"].to_csv(tmp_path / "labels.csv", index=False)
    out = tmp_path / "out"

    status, printed, said = command(
        "describe", tmp_path / "labels.csv", "--label", "take", "-o", out
    )

    effects = pd.read_csv(out / "effects.csv").set_index("measure")
    assert (status, printed) == (0, (out / "effects.csv").read_text())
    assert effects.index[0].casefold().startswith("f0")
    assert "is lower in first than in second" in said
    assert effects.difference_low[PITCH] < -15 < effects.difference_high[PITCH] < -13
    assert set(effects["set"]) == {"voice", "egemaps"}
    assert {"tables/effects.tex", "figures/map-speaker.svg", "references.bib"} < {
        path.relative_to(out).as_posix() for path in out.rglob("*")
    }


@pytest.mark.parametrize(("measures", "warns"), [("F[123]*_sma3nz_*", True), (PITCH, False)])
def test_a_leading_formant_of_egemaps_comes_with_a_caution(clinic, measures, warns):
    said = paravox.describe(paravox.load_corpus(clinic, "sex"), measures=measures).verdict

    assert "The clearest is" in said
    assert ("no phonetician's" in said) == warns


def test_arbitrary_labels_find_nothing(clinic):
    coin = np.random.default_rng(0).permutation(24).repeat(2) % 2

    assert "none of" in described(clinic.assign(coin=coin), "coin", None).verdict


def test_a_difference_that_sex_causes_is_flagged_and_goes_when_adjusted_for(clinic):
    plain, adjusted = (described(clinic, "group", adjust=one) for one in (None, "Sex"))

    assert "higher in patient than in control" in plain.verdict
    assert "Add --adjust sex" in plain.verdict
    assert plain.effects.difference[0] > 40
    assert -12 < adjusted.effects.difference_low[0] < 0 < adjusted.effects.difference_high[0] < 12
    assert not adjusted.findings.uneven
    assert not described(clinic, "take").findings.uneven


def test_several_corpora_are_adjusted_for(clinic):
    corpora = [own.drop(columns="sex") for _, own in clinic.groupby("sex")]

    assert abs(described(corpora, "group").effects.difference[0]) < 5
    with pytest.raises(paravox.InputError, match="cannot be told apart from corpus"):
        described([own for _, own in clinic.groupby("group")], "group")


def test_a_rating_gives_the_change_per_point(clinic):
    row = described(clinic.assign(score=clinic.hz / 10), "score", task="regression").effects.iloc[0]

    assert (row.design, row.difference) == ("within", pytest.approx(10, abs=0.2))


def test_clips_without_a_covariate_or_in_test_are_left_out_and_named(clinic):
    age = [">90" if n < 2 else 50 + n // 2 * 7 % 24 for n in range(48)]
    table = clinic.assign(age=age, partition=["train"] * 44 + ["test"] * 4)

    results = described(table, "group", adjust="age").findings

    assert (results.corpus.clips, results.adjusted) == (42, {"age": []})
    assert results.audit[0].clips[0].endswith("0-first.wav: '>90'")
    assert "4 clips of the test partition" in results.audit[1].message


def test_a_few_numbers_that_many_speakers_share_are_categories(clinic):
    table = clinic.assign(site=np.arange(48) // 2 % 3)

    assert described(table, "group", adjust="site").findings.adjusted == {"site": ["0", "1", "2"]}


def test_a_clip_without_voice_has_no_pitch_and_not_one_of_zero(clinic, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 9600), 16000)
    table = clinic.assign(file=[str(tmp_path / "hiss.wav"), *clinic.file[1:]])
    names = [PITCH, "F0semitoneFrom27.5Hz_sma3nz_amean", "F1amplitudeLogRelF0_sma3nz_amean"]

    found = described(table, "take", names)

    assert found.findings.undefined == {name: [1, 0] for name in names}
    assert found.effects.speakers.tolist() == [23] * 3


def test_a_class_of_two_speakers_is_named_and_the_others_go_on(clinic):
    found = described(clinic.assign(group=["rare"] * 4 + [*clinic.group[4:]]), "group")

    assert "Nothing could be estimated for rare" in found.verdict
    assert set(found.effects["class"]) == {"control", "patient"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "gender"}, "no column 'gender'"),
        ({"adjust": "group"}, "cannot be told apart from group"),
        ({"design": "within"}, "too few speakers"),
        ({"measures": "jiter*"}, "no measure 'jiter"),
        ({"reference": "healthy"}, "no class 'healthy'"),
    ],
)
def test_what_cannot_be_answered_is_refused(clinic, options, message):
    with pytest.raises(paravox.InputError, match=message):
        described(clinic, "group", **options)


def test_ratings_that_were_taken_for_classes_are_named_as_the_cause(clinic):
    with pytest.raises(paravox.InputError, match="add --task regression"):
        described(clinic[:16].assign(severity=np.arange(16) // 2), "severity")


def test_speakers_must_be_known(clinic):
    with pytest.raises(paravox.InputError, match="does not say who speaks"):
        described(clinic.drop(columns="speaker"), "group")


def test_groups_of_the_same_people_are_not_uneven_however_many_clips_each_gave(clinic):
    womens_second = clinic.query("sex == 'f' and take == 'second'")
    more = [womens_second.assign(start=n / 100, end=0.5) for n in (1, 2)]

    assert not described(pd.concat([clinic, *more]), "take", design="between").findings.uneven
