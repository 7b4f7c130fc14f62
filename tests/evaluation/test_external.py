import numpy as np
import pandas as pd
import pytest

import paravox
from paravox import InputError

# Six clips, a a a b b b, and three systems' probability of b.
P_OF_B = {
    "sure": [0.1, 0.1, 0.1, 0.9, 0.9, 0.4],  # UAR 5/6
    "mild": [0.6, 0.4, 0.4, 0.4, 0.6, 0.7],  # 4/6
    "meek": [0.6, 0.6, 0.4, 0.4, 0.6, 0.6],  # 3/6
}


@pytest.fixture
def corpus():
    table = {
        "file": [f"wav/{n}.wav" for n in range(6)],
        "speaker": list("xyzxyz"),
        "kind": list("aaabbb"),
    }
    return paravox.load_corpus(pd.DataFrame(table), "kind", keep_missing=True)


def write(folder, name, *, scores=True, rows=range(6), spell="wav/{}.wav"):
    p = np.array(P_OF_B[name])
    table = pd.DataFrame(
        {"file": map(spell.format, range(6)), "prediction": np.where(p > 0.5, "b", "a")}
    )
    table = table.assign(score_b=p, score_a=1 - p) if scores else table
    table.iloc[list(rows)].to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def scores(result):
    return dict(zip(result.scores.system, result.scores.score * 6, strict=True))


def test_sum_and_vote_give_their_hand_worked_scores_however_files_are_spelled(corpus, tmp_path):
    files = [
        write(tmp_path, "sure", rows=[5, 3, 1, 0, 2, 4]),
        write(tmp_path, "mild", spell="{}"),
        write(tmp_path, "meek", spell="C:\\data\\wav\\{}.flac"),
    ]
    members = {"sure": 5, "mild": 4, "meek": 3}
    assert scores(paravox.fuse(files, corpus)) == pytest.approx(members | {"fusion": 6})
    assert scores(paravox.fuse(files, corpus, rule="vote")) == pytest.approx(
        members | {"fusion": 4}
    )


def test_files_without_scores_vote_and_a_tie_goes_to_the_first(corpus, tmp_path):
    sure, meek = write(tmp_path, "sure", scores=False), write(tmp_path, "meek")
    assert scores(paravox.fuse([sure, meek], corpus))["fusion"] == pytest.approx(5)
    assert scores(paravox.fuse([meek, sure], corpus))["fusion"] == pytest.approx(3)
    with pytest.raises(InputError, match=r"sure\.csv gives classes but no scores"):
        paravox.fuse([sure, meek], corpus, rule="sum")


def test_every_subset_is_ranked(corpus, tmp_path):
    result = paravox.fuse([write(tmp_path, name) for name in P_OF_B], corpus, subsets=True)
    ranked = result.findings.subsets
    assert (len(ranked), ranked[0].systems, ranked[-1].systems) == (7, ["sure", "mild"], ["meek"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": range(5)}, "mild has no prediction for wav/5.wav"),
        ({"rows": [*range(6), 2]}, "predicts wav/2.wav more than once"),
        ({"spell": "other{}.wav"}, "other0.wav is no clip"),
    ],
)
def test_files_for_other_clips_are_refused(corpus, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        paravox.fuse([write(tmp_path, "sure"), write(tmp_path, "mild", **change)], corpus)


def test_clips_that_no_file_predicts_are_named(corpus, tmp_path, caplog):
    findings = paravox.fuse(write(tmp_path, "sure", rows=range(5)), corpus).findings
    assert [finding.clips for finding in findings.audit] == [["wav/5.wav"]]
    assert "wav/5.wav" in caplog.text


def test_segments_are_matched_by_their_times(tmp_path):
    table = pd.DataFrame({"file": "a.wav", "start": [2, 0, 0, 1], "end": [3, 1, 2, 2]})
    corpus = paravox.load_corpus(table.assign(kind=list("abab")), "kind", keep_missing=True)
    rounded = table.assign(start=table.start + 0.001, prediction=list("abab"))
    rounded[::-1].to_csv(tmp_path / "theirs.csv", index=False)
    assert paravox.fuse(tmp_path / "theirs.csv", corpus).scores.score[0] == 1


def test_fusing_an_evaluations_own_predictions_repeats_its_scores(voices, tmp_path, command):
    common = "--label", "style", "--positive", "calm", "-o"
    first = command("evaluate", voices, "--systems", "egemaps-svm,compare-svm", *common, tmp_path)
    fuse = "fuse", tmp_path / "predictions.csv", "--corpus", voices, *common
    again = command(*fuse, tmp_path / "fused")
    before, after = (
        [line.split(",")[1:6] for line in run[1].splitlines()] for run in (first, again)
    )
    assert after == before[:-1]  # All but the shortcut.
    assert command(*fuse, tmp_path)[0] == 2  # It would replace its own input.


@pytest.mark.parametrize("column", ["fold", "CV fold"])
def test_folds_that_split_a_speaker_are_refused_in_any_file(corpus, tmp_path, column):
    sure, mild = write(tmp_path, "sure"), write(tmp_path, "mild")
    for path in (sure, mild):
        pd.read_csv(path).assign(**{column: [1, 2, 3, 1, 2, 3]}).to_csv(path, index=False)
    assert "folds share no speaker" in paravox.fuse([sure, mild], corpus).findings.protocol
    pd.read_csv(mild).assign(**{column: [1, 2, 3, 1, 2, 1]}).to_csv(mild, index=False)
    with pytest.raises(InputError, match=r"mild\.csv: .* 'z'.* in the folds '3' and '1'"):
        paravox.fuse([sure, mild], corpus)


def corpus_of(spell, **columns):
    table = pd.DataFrame({"file": map(spell.format, range(6)), "kind": list("aaabbb"), **columns})
    return paravox.load_corpus(table, "kind", keep_missing=True)


def test_a_speaker_in_two_partitions_is_refused(tmp_path):
    corpus = corpus_of("{}.wav", speaker=list("xyzxyz"), partition=["train"] + ["test"] * 5)
    with pytest.raises(InputError, match="x: train and test"):
        paravox.fuse(write(tmp_path, "sure"), corpus)


@pytest.mark.parametrize(
    ("ours", "theirs", "same"),
    [
        ("test/{}.wav", "devel/{}.wav", False),
        ("test/wav/{}.wav", "/mnt/dev/wav/{}.wav", False),
        ("/here/test/wav/{}.wav", "train/wav/{}.wav", False),
        ("day1/{}.wav", "C:\\day2\\{}.flac", False),
        ("test/{}.wav", "/mnt/Test/{}.flac", True),
        ("/here/wav/{}.wav", "/there/wav/{}.wav", True),
        ("wav/{}.wav", "features/{}.npy", True),
        ("{}.wav", "/mnt/anywhere/{}.wav", True),
    ],
)
def test_a_file_of_the_same_name_in_another_folder_is_another_clip(tmp_path, ours, theirs, same):
    file = write(tmp_path, "sure", spell=theirs)
    if same:
        assert scores(paravox.fuse(file, corpus_of(ours))) == pytest.approx({"sure": 5})
    else:
        with pytest.raises(InputError, match="in another folder"):
            paravox.fuse(file, corpus_of(ours))


def test_a_bare_name_is_not_matched_by_another_file_that_exists(tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "0.wav").touch()
    file = write(tmp_path, "sure", spell=str(tmp_path / "other" / "{}.wav"))

    with pytest.raises(InputError, match="in another folder"):
        paravox.fuse(file, corpus_of("{}.wav"))


@pytest.mark.parametrize("column", ["truth", "y_true", "label"])
def test_a_files_own_labels_must_be_the_corpuss(corpus, tmp_path, column):
    path = write(tmp_path, "sure")
    pd.read_csv(path).assign(**{column: list("AAABBB")}).to_csv(path, index=False)
    assert scores(paravox.fuse(path, corpus)) == pytest.approx({"sure": 5})
    pd.read_csv(path).assign(**{column: list("bbbaaa")}).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"other true labels .* for 6 clips"):
        paravox.fuse(path, corpus)


def test_the_table_of_labels_is_no_perfect_system(corpus, tmp_path):
    table = pd.DataFrame({"file": range(6), "speaker": list("xyzxyz"), "kind": list("aaabbb")})
    table.to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match="looks like a table of labels"):
        paravox.fuse(tmp_path / "labels.csv", corpus)
    table.rename(columns={"kind": "prediction"}).to_csv(tmp_path / "labels.csv", index=False)
    assert paravox.fuse(tmp_path / "labels.csv", corpus).scores.score[0] == 1


def test_leaving_out_clips_of_a_scored_speaker_is_optimistic(corpus, tmp_path):
    for rows, optimistic in ((range(5), True), ([0, 1, 3, 4], False)):
        result = paravox.fuse(write(tmp_path, "sure", rows=rows), corpus)
        assert result.scores.optimistic[0] == optimistic
