"""`compare` on planted predictions, and on results that 0.1.0 saved of synthetic voices."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import paravox
from paravox.corpus import Clip, Corpus
from paravox.corpus.task import Task
from paravox.evaluation import record
from paravox.evaluation.findings.repeats import over_repeats
from paravox.evaluation.protocol import Protocol
from paravox.evaluation.results import SystemRun
from paravox.evaluation.scoring import FoldPredictions, ScoreGroup, Scorer
from paravox.metrics.decisions import OperatingPoint
from paravox.report import document
from paravox.report.saved import read_results
from tests.report.evaluations import HOSTILE, across_corpora, evaluation

FIRST_RELEASE = Path(__file__).parent / "results-0.1.0"
SPEAKER, TRUTH = np.repeat(range(8), 20), np.arange(160) % 2
CLIPS = [
    Clip(f"wav/{row}.wav", Path(f"/{row}.wav"), speaker=f"s{who}", label="ab"[y])
    for row, (who, y) in enumerate(zip(SPEAKER, TRUTH, strict=True))
]


def right(share, seed):
    return np.random.default_rng(seed).random(160) < share


def by_speaker(correct):
    """With balanced classes, the pooled UAR is the mean of these."""
    return correct.reshape(8, 20).mean(axis=1)


def run(*repeats, clips=CLIPS, rows=slice(None), settings=None, point=None):
    """A result whose system is right on the flagged clips, under each seed."""
    corpus = Corpus(tuple(np.array(clips, object)[rows]), "labels.csv", "mood")
    task = Task.of(corpus)
    scorer = Scorer(corpus, task, {"positive": "b" if point else None})
    y, folds = task.targets(scorer.truth), np.full(len(corpus), "1")
    outputs = {}
    for seed, correct in enumerate(repeats):
        scores = 0.3 + 0.4 * np.eye(2)[np.where(correct[rows], y, 1 - y)]
        points = {"1": point} if point else None
        outputs[seed] = {"own": FoldPredictions.of(task, np.arange(len(y)), folds, scores, points)}
    protocol = Protocol("", [], ScoreGroup("cross-validation", ["1"]))
    results = record.results(
        scorer,
        protocol,
        outputs[0],
        "own",
        systems=[SystemRun("own", "", "", settings or {}, [], [])],
        corpus=record.corpus_summary(scorer, "labels.csv", np.arange(len(y))),
        repeats=over_repeats(outputs, protocol, "own", scorer),
    )
    return paravox.Result(record.Evaluation(results, scorer, outputs.pop(0), repeats=outputs))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Save a result without drawing its report."""
    monkeypatch.setattr("paravox.report.page.render", lambda *_, **__: document.Document())
    return lambda result, name: result.save(tmp_path / name).parent


def test_a_difference_is_the_paired_t_test_of_the_speakers_scores():
    good, poor = right(0.85, 0), right(0.6, 1)
    test = stats.ttest_rel(by_speaker(good), by_speaker(poor))

    found = paravox.compare({"good": run(good), "poor": run(poor)})

    row = found.differences.iloc[0]
    assert row.difference == pytest.approx(good.mean() - poor.mean())
    assert [row.low, row.high, row.p] == pytest.approx([*test.confidence_interval(), test.pvalue])
    assert "good is better than poor" in found.verdict


def test_runs_that_are_named_by_numbers_take_one_as_the_reference():
    found = paravox.compare({seed: run(right(0.6, seed)) for seed in (1, 2)}, reference=1)

    assert found.differences["second"].tolist() == ["1"]


def test_p_is_corrected_for_the_pairs_that_are_tested():
    runs = {name: run(right(0.5 + n / 10, n)) for n, name in enumerate("abcd")}

    pairs = paravox.compare(runs).differences.sort_values("p")
    some = paravox.compare(runs, reference="a").differences

    holm = np.maximum.accumulate(pairs.p * [6, 5, 4, 3, 2, 1]).clip(upper=1)
    assert pairs.p_holm.tolist() == pytest.approx(holm.tolist())
    assert some["second"].tolist() == ["a"] * 3
    assert some.p_holm.min() == pytest.approx(3 * some.p.min())


def test_repeats_are_averaged_and_never_count_as_speakers(saved):
    repeats, other = [right(0.8, seed) for seed in range(3)], right(0.7, 9)
    means = np.mean([by_speaker(one) for one in repeats], axis=0)

    found = paravox.compare([saved(run(*repeats), "three"), saved(run(other), "one")])
    copies = paravox.compare([run(*[repeats[0]] * 5), run(other)])

    assert found.differences.p[0] == pytest.approx(stats.ttest_rel(means, by_speaker(other)).pvalue)
    assert found.scores.repeats.tolist() == [3, 1]
    once = paravox.compare([run(repeats[0]), run(other)])
    assert copies.differences.p[0] == pytest.approx(once.differences.p[0])


def test_a_difference_between_seeds_alone_is_called_luck():
    def verdict(**settings):
        lucky = run(right(0.9, 0), right(0.9, 1), settings={"C": 1})
        return paravox.compare([lucky, run(right(0.6, 2), settings=settings)]).verdict

    assert "a seed's luck" in verdict(C=1)
    assert "a seed's luck" not in verdict(C=2)


@pytest.mark.parametrize("spelling", ["wav/{}.wav", "/data/wav/{}.flac", r"C:\mine\{}.wav", "{}"])
def test_only_shared_clips_count_whatever_their_order_place_and_speakers_names(spelling):
    one, other = right(0.8, 0), right(0.6, 1)
    moved = [
        replace(clip, file=spelling.format(n), speaker=f"P{clip.speaker}", label="aB"[n % 2])
        for n, clip in enumerate(CLIPS)
    ]
    shuffled = np.random.default_rng(0).permutation(range(40, 160))

    found = paravox.compare([run(one, rows=slice(120)), run(other, clips=moved, rows=shuffled)])

    assert found.scores.score.tolist() == pytest.approx([one[40:120].mean(), other[40:120].mean()])
    assert "On 80 clips of 4 speakers" in found.verdict


def test_segments_and_channels_of_one_file_are_different_clips(saved):
    clips = [
        replace(clip, file=f"{clip.speaker}.wav", start=n // 2, end=n // 2 + 0.5, channel=n % 2)
        for n, clip in enumerate(CLIPS)
    ]
    result = run(right(0.7, 0), clips=clips)
    backwards = run(right(0.7, 0), clips=clips, rows=slice(None, None, -1))

    found = paravox.compare([saved(result, "one"), backwards])

    assert found.findings.shared.size == 160
    assert found.differences.loc[0, ["difference", "p"]].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, clip: {"file": f"other/x{n}.wav"}, "scored none of the clips"),
        (lambda n, clip: {"label": "cd"[n % 2]}, r"different questions: mood \(a, b\)"),
        (lambda n, clip: {"label": "a" if n == 7 else clip.label}, "different labels to 1 clip"),
        (lambda n, clip: {"speaker": f"s{n // 10}"}, "8 speakers in one and 16"),
        (lambda n, clip: {"file": clip.file if n < 20 else f"wav/x{n}.wav"}, "share one speaker"),
    ],
)
def test_what_cannot_be_paired_is_refused(change, message):
    other = [replace(clip, **change(n, clip)) for n, clip in enumerate(CLIPS)]

    with pytest.raises(paravox.InputError, match=message):
        paravox.compare([run(right(0.8, 0)), run(right(0.8, 1), clips=other)])


def test_only_settings_that_differ_are_listed():
    runs = {
        name: run(right(0.8, 0), settings={"C": [c], "kernel": "linear"})
        for name, c in (("low", 0.1), ("high", 10.0))
    }

    assert paravox.compare(runs).settings.to_dict() == {
        "low": {"own.C": "0.1"},
        "high": {"own.C": "10"},
    }


def test_a_speakers_decision_keeps_its_threshold_in_the_folder(saved):
    patients = [replace(clip, label="ab"[n // 20 % 2]) for n, clip in enumerate(CLIPS)]
    # Every speaker's mean score for b is over 0.2, so at that threshold all are b.
    wary = run(right(0.9, 0), clips=patients, point=OperatingPoint(1, 0.2))

    found = paravox.compare([saved(wary, "wary"), run(right(0.9, 0), clips=patients)])

    assert found.scores.score.tolist() == [0.5, 1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: evaluation(HOSTILE[:6], speakers=HOSTILE[:6], hidden=(3,)),
        lambda: evaluation((), boards=("devel", "test")),
        across_corpora,
    ],
    ids=["odd names", "ratings", "averaged"],
)
def test_a_folder_gives_what_its_result_and_its_report_gave(make, saved):
    result = paravox.Result(make())
    board = result.findings.primary

    found = paravox.compare(saved(result, "run"), reference="fusion").findings

    assert found.differences == paravox.compare(result, reference="fusion").findings.differences
    for pair in found.differences:
        assert vars(-pair.difference) == pytest.approx(vars(board.row(pair.first).behind_headline))


def test_results_of_the_first_release_open_whole():
    def holds(read, stored):
        if isinstance(stored, dict):
            fields = read if isinstance(read, dict) else vars(read)
            return all(holds(fields[name], value) for name, value in stored.items())
        if isinstance(stored, list):
            return all(holds(*pair) for pair in zip(read, stored, strict=True))
        return read == stored or (stored is None and np.isnan(read))

    stored = json.loads((FIRST_RELEASE / "results.json").read_text())
    del stored["files"]

    assert holds(read_results(FIRST_RELEASE / "results.json"), stored)


def test_the_command_compares_the_first_release_with_this_one(voices, tmp_path, command):
    now = paravox.evaluate(paravox.load_corpus(voices, "style"), "egemaps-svm", folds=2)
    now.save(tmp_path / "now")
    arguments = "compare", tmp_path / "now", FIRST_RELEASE / "results.json", "-o", tmp_path / "out"

    status, table, _ = command(*arguments)

    assert status == command(*arguments)[0] == 0
    gain = now.scores.score[0] - 49 / 72
    assert float(table.splitlines()[1].split(",")[3]) == pytest.approx(gain)
    settings = (tmp_path / "out/tables/settings.csv").read_text()
    assert "egemaps-svm.C" in settings
    assert r"\begin{tabular}" in (tmp_path / "out/tables/differences.tex").read_text()
    assert "one of the inputs" in command(*arguments[:-1], tmp_path / "now", "--force")[2]


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("predictions.csv", lambda text: text.replace("calm,calm", "calm,tense", 1), "changed"),
        ("predictions.csv", lambda text: text[: text.index("\nshortcut")], "changed"),
        ("predictions.csv", lambda text: text.replace("truth", "label", 1), "no column 'truth'"),
        ("results.json", lambda text: text[:-9], "holds no results"),
        ("results.json", lambda text: text.replace('"rows"', '"lines"'), "rows is missing"),
        ("results.json", lambda text: text.replace('"format": 1', '"format": 2'), "later release"),
    ],
)
def test_a_spoilt_folder_is_named(name, spoil, message, tmp_path):
    path = shutil.copytree(FIRST_RELEASE, tmp_path / "spoilt") / name
    path.write_text(spoil(path.read_text()))

    with pytest.raises(paravox.InputError, match=f"{name}.*{message}"):
        paravox.compare([FIRST_RELEASE, path.parent])
