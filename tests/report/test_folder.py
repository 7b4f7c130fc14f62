import csv
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paravox.api.result import Result
from paravox.corpus import Challenge, read_predictions
from paravox.errors import InputError
from paravox.report import data, folder
from tests.report.evaluations import HOSTILE, evaluation, hostile


@pytest.fixture
def quick(monkeypatch):
    """Save without drawing, where figures are not the point."""
    monkeypatch.setattr("paravox.report.page.draw", lambda evaluation: ())


def contents(path):
    return {p.relative_to(path).as_posix(): p.read_bytes() for p in path.rglob("*") if p.is_file()}


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def as_challenge(whole):
    whole.scorer.corpus = replace(whole.scorer.corpus, challenge=Challenge(2021, "Mood", Path()))
    return whole


def test_scores_have_a_row_for_each_system_and_mark_the_optimistic():
    whole = evaluation(boards=("devel", "test"))
    scores = Result(whole).scores.set_index(["scoreboard", "system"])

    row = whole.results.scoreboards[1].row("one-svm")
    assert scores.loc["test", "one-svm"][["score", "low", "behind_low"]].tolist() == [
        row.score.value,
        row.score.low,
        row.behind_headline.low,
    ]
    assert scores.optimistic.tolist() == [True] * 4 + [False] * 4


def test_only_the_best_of_several_is_optimistic():
    scores = Result(evaluation(headline_optimistic="It is the best of 3.")).scores

    assert scores.system[scores.optimistic].tolist() == ["fusion"]


@pytest.mark.parametrize("classes", [("calm", "sad"), ()])
def test_predictions_csv_holds_every_clip_and_system_exactly(tmp_path, monkeypatch, quick, classes):
    monkeypatch.setattr(data, "BATCH_ROWS", 50)
    whole = evaluation(classes, hidden=[0])
    result = Result(whole)

    result.save(tmp_path)

    table = pd.read_csv(tmp_path / "predictions.csv", dtype=str)
    header = "system,file,start,end,speaker,fold,truth,prediction"
    assert ",".join(table) == header + "".join(f",score_{name}" for name in classes)
    assert table.system.value_counts().to_dict() == dict.fromkeys(whole.predictions, 120)
    assert table.truth.isna().sum() == 4
    saved, made = table[table.system == "fusion"], whole.predictions["fusion"]
    if classes:
        assert np.array_equal(saved.iloc[:, 8:].to_numpy(object).astype(float), made.scores)
        assert saved.prediction.tolist() == [classes[number] for number in made.predicted]
    else:
        assert np.array_equal(list(map(float, saved.prediction)), made.predicted)
    assert table.to_csv() == result.predictions.to_csv()


def test_a_system_without_scores_leaves_them_empty(tmp_path, quick):
    whole = evaluation()
    whole.predictions["one-svm"] = replace(whole.predictions["one-svm"], scores=None)

    Result(whole).save(tmp_path)

    empty = {row["system"] for row in rows(tmp_path / "predictions.csv") if not row["score_sad"]}
    assert empty == {"one-svm"}


def test_hostile_text_is_no_formula_and_reads_back(tmp_path, quick):
    Result(hostile()).save(tmp_path)

    cells = {cell for row in rows(tmp_path / "predictions.csv") for cell in row.values()}
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
    assert set(read_predictions(tmp_path / "predictions.csv")[0].labels) == set(HOSTILE)
    assert json.loads((tmp_path / "results.json").read_bytes())["classes"] == HOSTILE


def test_results_json_is_strict_and_undefined_is_null(tmp_path, quick):
    Result(evaluation(seed=np.int64(7), command="caf\udce9.wav")).save(tmp_path)

    results = json.loads((tmp_path / "results.json").read_text("utf-8"), parse_constant=pytest.fail)
    speaker = results["scoreboards"][0]["rows"][0]["speakers"][0]["score"]
    assert (speaker["value"] > 0, speaker["low"], speaker["high"]) == (True, None, None)
    assert (results["seed"], results["command"]) == (7, "caf\udce9.wav")


def test_the_submission_has_the_headlines_test_predictions(tmp_path, quick):
    whole = evaluation(boards=("devel", "test"))

    Result(as_challenge(whole)).save(tmp_path)

    assert [list(row.values()) for row in rows(tmp_path / "submission.csv")] == [
        [clip.file, whole.results.classes[number]]
        for clip, number in zip(
            whole.scorer.corpus.clips[60:], whole.predictions["fusion"].predicted[60:], strict=True
        )
    ]


def test_saving_again_removes_our_stale_files_and_nobody_elses(tmp_path):
    Result(as_challenge(evaluation(boards=("test",), epochs=2))).save(tmp_path / "used")
    theirs = {"notes.txt": b"a", "figures/mine.svg": b"b", "figures/attention-1.svg": b"edited"}
    for name, text in theirs.items():
        (tmp_path / "used" / name).write_bytes(text)

    for name in ("used", "fresh"):
        assert Result(evaluation()).save(tmp_path / name) == tmp_path / name / "report.html"

    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | theirs


@pytest.mark.parametrize("text", ["{", "[1]", '{"files": 3}', '{"files": {"../x": "", "x": null}}'])
def test_a_foreign_results_json_deletes_nothing(tmp_path, quick, text):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.json").write_text(text)
    kept = [tmp_path / "x", tmp_path / "out/x"]
    for path in kept:
        path.touch()

    Result(evaluation()).save(tmp_path / "out", force=True)

    assert all(path.exists() for path in kept)


def test_a_failed_save_leaves_the_earlier_results(tmp_path, monkeypatch, quick):
    Result(as_challenge(evaluation(boards=("test",)))).save(tmp_path)
    before = contents(tmp_path)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(folder, "to_json", full_disk)
    with pytest.raises(OSError, match="No space"):
        Result(evaluation(())).save(tmp_path)

    assert contents(tmp_path) == before


@pytest.mark.parametrize("in_the_way", ["out", "out/deep", "out/deep/figures"])
def test_a_file_in_the_folders_place_is_refused(tmp_path, in_the_way):
    (tmp_path / in_the_way).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / in_the_way).touch()

    with pytest.raises(InputError, match="is not a folder"):
        Result(evaluation()).save(tmp_path / "out/deep")


def test_saving_needs_neither_pandas_nor_pyplot(tmp_path):
    script = (
        "import sys; from paravox.api.result import Result; from tests.report import evaluations; "
        "Result(evaluations.evaluation()).save(sys.argv[1]); "
        "print({'pandas', 'matplotlib.pyplot', 'matplotlib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path]

    assert subprocess.check_output(command, cwd=Path(__file__).parents[2]).strip() == (
        b"{'matplotlib'}"
    )


def test_repr_gives_the_answer():
    assert repr(Result(evaluation())).startswith("<Result: On 120 clips of 6 speakers, fusion")
