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
