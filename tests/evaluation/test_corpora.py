"""Several corpora in `evaluate`, `train` and `check`."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

import paravox
from paravox import InputError
from paravox.demo import write_corpus
from paravox.report.methods import methods
from paravox.runtime import Runtime
from paravox.systems.dataset import TrainSplit
from paravox.systems.fitting import fit
from paravox.systems.tuning import tune
from tests import planted
from tests.systems.test_fitting import SPIED, WITHOUT_SPEAKER_9, Spy

QUICK, SCORES = "egemaps-svm", ["score_calm", "score_lively", "score_tense"]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Four synthetic corpora, of 3, 3, 3 and 4 speakers."""
    path = write_corpus(tmp_path_factory.mktemp("corpora"), speakers=13, takes=2)
    table = pd.read_csv(path)
    table["file"] = [str(path.parent / file) for file in table.file]
    return [own for _, own in table.groupby(np.minimum(pd.factorize(table.speaker)[0] // 3, 3))]


def load(*tables, **options):
    return [paravox.load_corpus(table, "style", **options) for table in tables]


def rows_of(result, system=QUICK):
    return result.predictions[result.predictions.system == system]


def uar(rows):
    return recall_score(rows.truth, rows.prediction, labels=rows.truth.unique(), average="macro")


def numbered_alike(table):
    return table.assign(speaker=[f"{n + 1:02}" for n in pd.factorize(table.speaker)[0]])


@pytest.fixture(scope="module")
def across(tables):
    return paravox.evaluate(load(*tables), QUICK, folds="corpus")


def test_each_corpus_is_scored_by_itself_and_the_answer_is_their_mean(across):
    results, rows = across.findings, rows_of(across)
    expected = {name: uar(own) for name, own in rows.groupby("corpus")}
    parts = results.parts("cross-corpus")
    assert {part.name: part.row(QUICK).score.value for part in parts} == pytest.approx(expected)
    assert (rows.fold == rows.corpus).all()

    def mean(rows):
        return np.mean([uar(own) for _, own in rows.groupby("corpus")])

    left_out = [mean(rows[rows.speaker != speaker]) for speaker in rows.speaker.unique()]
    margin = 2.17881 * np.sqrt(12 * np.var(left_out))  # Student's t with 12 degrees of freedom.
    score = results.primary.row(QUICK).score
    assert (score.value, score.low) == pytest.approx((mean(rows), mean(rows) - margin), abs=1e-5)


def test_its_own_results_are_replaced_unasked(across, tmp_path):
    assert across.save(tmp_path) == across.save(tmp_path)


def test_the_score_within_a_corpus_is_what_it_gets_alone(across, tables):
    alone = paravox.evaluate(load(tables[3]), QUICK).findings.primary.row(QUICK)
    within = across.findings.within[3].row(QUICK)
    assert (within.score, within.confusion) == (alone.score, alone.confusion)
    assert "gaps to training within each corpus" in across.verdict


def test_folds_of_the_same_name_in_two_corpora_keep_their_own_thresholds(tables):
    """Speakers have one label, so each corpus has the folds 1, 2 and 3."""
    pairs = pd.concat(tables[:2]), pd.concat([tables[2], tables[3][:18]])
    styles = (np.resize(["calm", "tense"], 6)[pd.factorize(one.speaker)[0]] for one in pairs)
    corpora = load(*(one[one["style"] == own] for one, own in zip(pairs, styles, strict=True)))
    options = {"positive": "tense", "false_alarms": 0.3}

    across = paravox.evaluate(corpora, QUICK, folds="corpus", **options).findings

    for within, corpus in zip(across.within, corpora, strict=True):
        alone = paravox.evaluate(corpus, QUICK, **options).findings.primary
        assert within.folds == ["1", "2", "3"]
        assert within.row(QUICK).confusion == alone.row(QUICK).confusion


def test_it_is_the_held_out_corpora_that_are_adapted_to_and_not_the_test_sets(tables, tmp_path):
    result = paravox.evaluate(load(*tables[:2]), QUICK, test=load(*tables[2:]), folds="corpus")
    held_out = [part.name for part in result.findings.parts("cross-corpus")]
    assert (list(result.findings.adapted), len(held_out)) == (held_out, 2)
    assert ">Adapted</th>" in result.save(tmp_path).read_text(encoding="utf-8")


def test_a_model_of_three_corpora_gives_the_scores_of_the_fold_that_holds_out_the_fourth(
    across, tables
):
    assert "chosen on corpora held out" in across.findings.protocol
    model = paravox.train(load(*tables[:0:-1]), QUICK)
    expected = rows_of(across)[: len(tables[0])][SCORES].to_numpy()
    assert model.predict(list(tables[0].file))[SCORES].to_numpy() == pytest.approx(
        expected, abs=1e-5
    )


def test_one_command_reads_each_corpus_its_own_way_and_reports_what_was_mapped(
    tables, tmp_path, command
):
    one, two = tables[0], tables[1].rename(columns={"style": "mood"})
    two = two.assign(mood=two.mood.replace({"calm": "CALM", "lively": "happy", "tense": "bored"}))
    for name, table in (("east", one), ("west", two)):
        (tmp_path / name).mkdir()
        table.to_csv(tmp_path / name / "labels.csv", index=False)
    corpora = tmp_path / "east/labels.csv", f"{tmp_path / 'west/labels.csv'} --label mood"
    line = *corpora, "--label", "style", "--map", "happy=lively"
    status, _, messages = command(
        "evaluate", *line, "--systems", QUICK, "--folds", "corpus", "-o", tmp_path / "out"
    )
    assert (status, "'bored' (west), 'tense' (east)" in messages) == (0, True)
    saved = json.loads((tmp_path / "out/results.json").read_text())
    assert saved["classes"] == ["calm", "lively"]
    assert [(one["source"], one["class_clips"]) for one in saved["corpora"]] == [
        ("east", [6, 6]),
        ("west", [6, 6]),
    ]
    assert [(one["corpus"], one["map"]) for one in saved["curation"]] == [
        ("west", {"CALM": "calm", "happy": "lively"})
    ]
    page = (tmp_path / "out/report.html").read_text()
    assert ("Corpus by corpus" in page, ">happy</span>" in page) == (True, True)
    status, output, _ = command("check", *line)
    assert (status, "Only some corpora have 'bored', 'tense'" in output) == (0, True)
    assert command("train", *line, "--systems", QUICK, "-o", tmp_path / "model")[0] == 0
    assert "east, west: 36 clips of 6 speakers" in command("info", tmp_path / "model")[1]


def test_equal_names_stay_on_one_side_unless_they_are_said_to_differ(tables):
    corpora = load(numbered_alike(tables[0]), numbered_alike(tables[1]).replace("01", "1"))
    joined = paravox.evaluate(corpora, QUICK, by="corpus")
    assert [group.clips for group in joined.findings.primary.row(QUICK).by] == [18, 18]
    (caution,) = (one for one in joined.findings.audit if one.kind == "speakers in two corpora")
    assert (len(caution.clips), rows_of(joined).fold.nunique()) == (3, 3)
    assert [part.clips for part in joined.findings.parts("cross-validation")] == [18, 18]
    for options in (
        {"corpus": corpora, "folds": "corpus"},
        {"corpus": corpora[0], "test": corpora[1]},
    ):
        with pytest.raises(InputError, match="--distinct-speakers"):
            paravox.evaluate(systems=QUICK, **options)
        distinct = paravox.evaluate(systems=QUICK, distinct_speakers=True, **options).findings
        assert "speakers in two corpora" not in [one.kind for one in distinct.audit]


def test_a_speaker_who_may_be_in_the_held_out_corpus_does_not_train_for_it(tables):
    shared = tables[3].replace("voice10", "VOICE-1")
    relabelled = shared.assign(style=shared["style"].mask(shared.speaker == "VOICE-1", "calm"))
    one, other = (
        rows_of(paravox.evaluate(load(tables[0], second), QUICK, folds="corpus"))[:18][SCORES]
        for second in (shared, relabelled)
    )
    assert one.equals(other)


def test_a_corpus_that_predicts_the_label_is_named_and_the_shortcut_uses_it(tables):
    sites = pd.concat(tables[:2]).assign(style="ill"), pd.concat(tables[2:]).assign(style="well")
    results = paravox.evaluate(load(*sites), QUICK, folds=3).findings
    assert any(issue.message.startswith("The corpus alone predicts") for issue in results.audit)
    assert results.primary.row("shortcut").score.value == 1


@pytest.mark.parametrize("in_one_table", [False, True])
def test_several_test_sets_are_each_scored_by_itself_from_one_fit(tables, in_one_table):
    if in_one_table:
        names = "train", "train", "Test1", "Test2"
        whole = pd.concat(one.assign(partition=n) for one, n in zip(tables, names, strict=True))
        result = paravox.evaluate(load(whole), QUICK, folds=2)
    else:
        result = paravox.evaluate(load(pd.concat(tables[:2])), QUICK, test=load(*tables[2:]))
    singly = [
        paravox.evaluate(load(pd.concat(tables[:2])), QUICK, test=load(one)).scores.score[0]
        for one in tables[2:]
    ]
    parts = result.findings.parts("test")
    assert [part.row(QUICK).score.value for part in parts] == pytest.approx(singly)
    assert result.findings.primary.row(QUICK).score.value == pytest.approx(np.mean(singly))
    assert "in 2 test sets" in result.verdict


def test_a_test_partition_stays_out_of_the_corpus_folds_and_is_not_the_answer(tables):
    parted = tables[3].assign(partition=np.where(tables[3].speaker == "voice13", "test", "train"))
    results = paravox.evaluate(load(tables[0], parted), QUICK, folds="corpus").findings
    assert [(one.name, one.clips) for one in results.parts(None)] == [
        ("test", 6),
        ("cross-corpus", 36),
    ]


def test_with_one_table_corpus_names_a_column(tables):
    whole = pd.concat(one.assign(corpus=f"site{n}") for n, one in enumerate(tables[:2]))
    results = paravox.evaluate(load(whole), QUICK, folds="corpus").findings
    assert (results.primary.folds, results.within) == (["site0", "site1"], [])


def test_ratings_go_across_corpora_too(tables):
    rated = [one.replace({"calm": "1", "tense": "2.5", "lively": "4"}) for one in tables[:2]]
    result = paravox.evaluate(load(*rated), QUICK, folds="corpus", task="regression")
    scores = [part.row(QUICK).score.value for part in result.findings.parts("cross-corpus")]
    assert result.findings.primary.row(QUICK).score.value == pytest.approx(np.mean(scores))


def test_the_result_records_subsets_and_raters(tables):
    table = pd.concat(tables[:2])
    rated = pd.concat([table.assign(rater=rater) for rater in "abc"])
    results = paravox.evaluate(load(rated, drop="style=tense"), QUICK, folds=2).findings
    (record,) = results.curation
    assert (record.drop, record.raters.alpha) == ({"style": ["tense"]}, 1)
    assert ("style is not 'tense'" in methods(results), "alpha" in methods(results)) == (True, True)


def test_a_large_corpus_does_not_drown_a_small_one():
    """Each corpus shows the label in a feature of its own, and is noise in the other."""
    corpora, y = np.repeat([0, 1], [1000, 50]), np.arange(1050) % 2
    x = np.random.default_rng(0).normal(size=(1050, 2)).astype(np.float32)
    x[np.arange(1050), corpora] += 4 * y - 2
    recalls = []
    for known in (corpora, 0 * corpora):
        dataset = planted.dataset(x, y, np.arange(1050) // 10, 2, known)
        (fitted,) = fit(
            planted.recipe(), dataset, [TrainSplit(np.arange(1050))], 0, Runtime(jobs=1)
        )
        scores = fitted.ensemble.scores(dataset.inputs_of(np.arange(1000, 1050)))["s0"]
        recalls.append(np.mean(scores.argmax(axis=1) == y[1000:]))
    assert recalls[0] > 0.85 > 0.75 > recalls[1]


@pytest.mark.parametrize(("corpora", "whole"), [(3, True), (2, False)])
def test_tuning_holds_out_whole_corpora_where_there_are_three(corpora, whole):
    spy, dataset = Spy(), replace(SPIED, corpora=SPIED.speakers % corpora)
    fit(planted.recipe(spy), dataset, [WITHOUT_SPEAKER_9], 0, Runtime(jobs=1))
    *sweeps, _ = spy.seen
    held = sorted(sorted(speakers) for _, _, speakers, _ in sweeps)
    assert (held == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]) == whole


def test_a_large_corpus_does_not_drown_a_small_one_in_tuning():
    """Choice a is right on all 8 clips of one corpus, and b on 6 of them and both of another's."""
    y, corpora = np.arange(10) % 2, np.repeat([0, 1], [8, 2])
    wrong = {"a": [8, 9], "b": [0, 1]}
    sweep = {(("C", c),): np.eye(2)[y ^ np.isin(range(10), rows)] for c, rows in wrong.items()}
    dataset, rows = planted.dataset(np.eye(10), y, y, 2, corpora), np.arange(10)
    tuned = tune([sweep], rows, y, dataset.task, weights=dataset.weights(rows))
    assert list(tuned.trials.values()) == pytest.approx([0.5, 0.875])
