import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox


def kinds(table, label="style", **options):
    findings = paravox.check(paravox.load_corpus(table, label, keep_missing=True, **options))
    return {finding.kind: finding for finding in findings}


def rewrite(table, rows, folder, change, suffix=".wav", rate=16000):
    for row in rows:
        path = str(folder / f"changed{row}{suffix}")
        soundfile.write(path, change(soundfile.read(table.file[row])[0]), rate)
        table.loc[row, "file"] = path


def test_a_sound_corpus_has_no_findings(table):
    assert kinds(table) == {}


def test_a_doubt_of_the_reader_is_passed_on_once(table):
    table.loc[table.speaker == "voice02", "speaker"] = "voice-1"
    findings = paravox.check(paravox.load_corpus(table, "style"))
    assert [finding.kind for finding in findings].count("reading") == 1


def test_clips_that_cannot_be_analysed_are_one_fault(table, tmp_path):
    rewrite(table, [0], tmp_path, lambda x: 0 * x)
    rewrite(table, [1], tmp_path, lambda x: x[:500])
    (tmp_path / "text.wav").write_text("not audio")
    table.loc[[2, 3], "file"] = [str(tmp_path / "text.wav"), str(tmp_path / "gone.wav")]
    fault = kinds(table)["unreadable"]
    assert fault.severity == "fault"
    assert [reason.split(": ")[0] for reason in fault.clips] == list(table.file[:4])


def test_poor_recordings_are_cautions(table, tmp_path):
    rewrite(table, [0], tmp_path, lambda x: np.clip(100 * x, -1, 1))
    rewrite(table, [1], tmp_path, lambda x: x[:3000])
    rewrite(table, [2], tmp_path, lambda x: x / 300)
    found = {
        kind: (one.severity, one.clips[0].split(": ")[0]) for kind, one in kinds(table).items()
    }
    expected = zip(("clipped", "very short", "nearly silent"), table.file, strict=False)
    assert found == {kind: ("caution", file) for kind, file in expected}


def test_the_same_audio_in_another_format_is_a_fault_only_across_speakers(table, tmp_path):
    for row, kind, severity in (
        (1, "duplicates", "caution"),
        (20, "duplicates across speakers", "fault"),
    ):
        table.loc[row, "file"] = table.file[0]
        rewrite(table, [row], tmp_path, lambda x: x, suffix=".flac")
        assert kinds(table)[kind].severity == severity


def test_the_same_audio_in_two_partitions_is_a_fault_without_speakers_too(table, tmp_path):
    table["partition"] = np.where(table.pop("speaker") < "voice05", "train", "test")
    table.loc[70, "file"] = str(shutil.copy(table.file[0], tmp_path / "copy.wav"))
    found = kinds(table)
    assert found["duplicates across speakers"].severity == "fault"
    assert found["unknown speakers"].severity == "caution"


def test_a_speaker_or_a_recording_in_two_partitions_is_a_fault(table):
    table["partition"] = np.where(table.speaker < "voice06", "train", "test")
    table.loc[0, "partition"] = "test"
    assert kinds(table)["speaker in two partitions"].clips == ["voice01: test and train"]
    table = table.assign(start=0.0, end=0.6)
    table.loc[71, ["file", "start", "end"]] = table.file[30], 0.6, 1.2
    assert kinds(table)["recording in two partitions"].severity == "fault"


@pytest.mark.parametrize(("speakers", "kind"), [(2, "too few speakers"), (4, "few speakers")])
def test_a_class_of_few_speakers_is_named(table, speakers, kind):
    found = kinds(table[(table["style"] != "tense") | (table.speaker <= f"voice0{speakers}")])
    assert f"'tense' has {speakers}" in found[kind].message
    assert found[kind].severity == ("fault" if speakers < 3 else "caution")


@pytest.mark.parametrize(
    ("clue", "change", "rate"),
    [
        ("duration", lambda x: x[:12000], 16000),
        ("level", lambda x: x / 8, 16000),
        ("sample rate", lambda x: x[::2], 8000),
    ],
)
def test_a_label_that_shows_in_the_recording_is_found(table, tmp_path, clue, change, rate):
    rewrite(table, np.flatnonzero(table["style"] == "calm"), tmp_path, change, rate=rate)
    assert kinds(table)["confound"].message.startswith(f"The {clue} alone")


def test_a_column_that_gives_the_label_away_is_found_and_a_harmless_one_is_not(table):
    table["take"] = np.arange(len(table)) % 4
    assert kinds(table) == {}
    table["device"] = np.where(table["style"] == "calm", "phone", "studio")
    assert "column 'device'" in kinds(table)["confound"].message


def test_a_class_that_a_partition_lacks_is_a_fault_only_in_train(table):
    table["partition"] = np.repeat(["train", "devel", "test"], [24, 36, 12])
    for side, severity in (("train", "fault"), ("test", "caution")):
        found = kinds(table[(table.partition != side) | (table["style"] != "calm")])
        assert found[f"missing from {side}"].severity == severity
    assert "any label" in kinds(table[24:])["missing from train"].message
    table.loc[70, "style"] = "?"
    assert kinds(table)["partly labelled test"].clips == [table.file[70]]


def test_saying_that_there_are_no_speakers_is_doubted_if_a_column_repeats_them(table):
    assert list(kinds(table, speaker="none")) == ["repeated speakers"]
    assert kinds(table.drop(columns="speaker"), speaker="none") == {}


def test_a_column_of_partitions_under_another_name_is_kept_to(table):
    table["split"] = np.where(table.speaker < "voice06", "Train", "Test")
    assert kinds(table) == {}
    table.loc[0, ["speaker", "split"]] = "Voice-1", "Test"
    assert {"speaker in two partitions", "reading"} <= set(kinds(table))


def test_speakers_who_share_a_recording_count_as_one(table):
    interviewer = table[::12].assign(speaker="interviewer", start=0.0, end=0.6)
    found = kinds(pd.concat([table.assign(start=0.6, end=1.2), interviewer]))
    assert "'calm' has 1" in found["too few speakers"].message


def test_rows_without_a_label_are_counted_and_named(table):
    table.loc[[3, 5], "style"] = ["", "?"]
    assert kinds(table)["no label"].clips == list(table.file[[3, 5]])


def test_check_gives_status_3_for_a_fault_and_that_fault_stops_evaluate(table, tmp_path, command):
    path = tmp_path / "labels.csv"
    table.to_csv(path, index=False)
    assert command("check", path, "--label", "style")[0] == 0
    table.loc[20, "file"] = table.file[0]
    table.to_csv(path, index=False)
    status, output, _ = command("check", path, "--label", "style")
    assert (status, "Fault: The same audio" in output) == (3, True)
    for name in ("evaluate", "train"):
        status, _, messages = command(name, path, "--label", "style", "-o", tmp_path / "out")
        assert (status, "The same audio" in messages) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("as_partition", [False, True])
def test_a_test_set_does_not_hide_a_confound_in_training(table, tmp_path, as_partition):
    table = table[table["style"] != "tense"].reset_index(drop=True)
    own = table.speaker < "voice04"
    rewrite(table, np.flatnonzero((table["style"] == "calm") == own), tmp_path, lambda x: x / 8)
    if as_partition:
        found = kinds(table.assign(partition=np.where(own, "train", "test")))
    else:
        train, test = (paravox.load_corpus(table[rows], "style") for rows in (own, ~own))
        found = {
            i.kind: i for i in paravox.evaluate(train, "egemaps-svm", test=test).findings.audit
        }
    assert found["confound"].message.startswith("The level alone")


def test_missing_files_are_not_blamed_on_the_speakers_and_check_advises_only_what_it_has(table):
    table.loc[table["style"] == "calm", "file"] += ".gone"
    (fault,) = kinds(table).values()
    assert (fault.kind, "--skip" in fault.message) == ("unreadable", False)
    corpus = paravox.load_corpus(table, "style", keep_missing=True)
    with pytest.raises(paravox.InputError, match="add --skip-unreadable"):
        paravox.evaluate(corpus)
    with pytest.raises(paravox.InputError, match="'calm' has 0"):
        paravox.evaluate(corpus, skip_unreadable=True)
    nothing = paravox.load_corpus(table.assign(file=table.file + "x"), "style", keep_missing=True)
    with pytest.raises(paravox.InputError, match="72 clips cannot be analysed") as error:
        paravox.evaluate(nothing, skip_unreadable=True)
    assert str(error.value).count("Fault:") == 1


def test_a_speaker_with_a_stray_label_is_named(table):
    table["style"] = np.where(table.speaker < "voice04", "ill", "well")
    assert "several labels" not in kinds(table)
    table.loc[0, "style"] = "well"
    assert kinds(table)["several labels"].clips == ["voice01"]
