"""`paravox.folds`: the folds of `evaluate`, for training elsewhere."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict

import paravox
from paravox import InputError


@pytest.mark.parametrize("options", [{}, {"folds": 3, "seed": 4}])
def test_they_are_the_folds_of_evaluate_whatever_the_audit_drops(table, tmp_path, options):
    table.loc[5, "style"] = None
    table.loc[20, "file"] = str(tmp_path / "missing.wav")
    corpus = paravox.load_corpus(table, "style", keep_missing=True)

    folds = paravox.folds(corpus, skip_unreadable=True, **options)

    result = paravox.evaluate(corpus, "egemaps-svm", skip_unreadable=True, **options)
    ours = result.predictions.query("system == 'shortcut'")
    assert list(folds.table.file) == list(table.file)
    assert list(folds.table.dropna(subset="fold").fold) == list(ours.fold)
    for train, test in folds.split():
        assert sorted([*train, *test, 5, 20]) == list(range(72))
        assert not set(table.speaker[train]) & set(table.speaker[test])
        assert folds.table.fold[test].nunique() == 1


def test_predictions_made_elsewhere_come_back_through_fuse(table, tmp_path):
    corpus = paravox.load_corpus(table, "style")
    folds = paravox.folds(corpus, folds=3)
    x = (table[["style"]].to_numpy() == ["calm", "tense"]) * 3.0
    x[table.speaker == "voice01"] = 0  # So a sixth of two classes is taken for the third.

    said = cross_val_predict(LogisticRegression(), x, folds.table.truth, cv=folds)
    folds.table.assign(prediction=said).to_csv(tmp_path / "mine.csv", index=False)
    results = paravox.fuse(tmp_path / "mine.csv", corpus).findings

    assert results.primary.rows[0].recalls == pytest.approx([5 / 6, 1, 5 / 6])
    assert "Their folds share no speaker" in results.protocol
    frame = folds.table.assign(prediction=said)
    assert (
        paravox.fuse(frame, corpus).findings.primary.rows[0].score == results.primary.rows[0].score
    )
    both = paravox.fuse([frame.set_index("file"), tmp_path / "mine.csv"], corpus).findings
    assert [row.system for row in both.primary.rows] == ["DataFrame 1", "mine", "fusion"]
    assert "voice01" not in both.command


def test_a_search_over_an_official_protocol_never_meets_the_test_partition(table):
    table["partition"] = np.repeat(["train", "devel", "test"], [36, 24, 12])
    folds = paravox.folds(paravox.load_corpus(table, "style"))

    ((train, devel),) = folds.split()

    assert (list(train), list(devel)) == (list(range(36)), list(range(36, 60)))
    assert list(folds.table.fold) == list(table.partition)
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=folds)
    assert search.fit(np.eye(72), table["style"]).n_splits_ == 1


def test_features_of_other_rows_are_refused(table):
    folds = paravox.folds(paravox.load_corpus(table, "style"))

    with pytest.raises(InputError, match="X has 71 rows, but the corpus has 72 clips"):
        folds.split(np.ones((71, 2)))
    with pytest.raises(InputError, match="in another order"):
        folds.split(table[::-1].set_index("file"))
