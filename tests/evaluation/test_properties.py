"""What must not change a result, tried on the whole pipeline from audio to scores."""

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox

SCORES = ["score_calm", "score_lively", "score_tense"]


def evaluate(table, **options):
    return paravox.evaluate(paravox.load_corpus(table, "style"), "egemaps-svm", **options)


def outcome(table):
    """Return every system's scores for each clip, in the order of the table's index."""
    result = evaluate(table, folds=3)
    clips = result.predictions.assign(clip=np.tile(table.index, 2)).sort_values(["system", "clip"])
    losses = [loss.value for loss in result.findings.importance.loss.values()]
    return [*clips[SCORES].to_numpy().flat, *result.scores.low, *losses]


def renamed(table, rng, folder):
    """Folds are dealt in order of name, so these names keep it."""
    numbers = np.sort(rng.choice(np.arange(100, 1000), 6, replace=False))
    names = dict(zip(table.speaker.unique(), (f"Émile {n}" for n in numbers), strict=True))
    return table.replace({"speaker": names})


def rows_reordered(table, rng, folder):
    return table.iloc[rng.permutation(len(table))]


def columns_reordered(table, rng, folder):
    return table.iloc[:, ::-1]


def unrelated_columns(table, rng, folder):
    return table.assign(
        take=rng.integers(20, 60, len(table)), room=rng.choice([*"abc"], len(table))
    )


def reencoded(table, rng, folder):
    files = [folder / f"{row}{rng.choice(['.flac', '.aiff', '.w64'])}" for row in table.index]
    for old, new in zip(table.file, files, strict=True):
        soundfile.write(new, *soundfile.read(old, dtype="int16"), subtype="PCM_24")
    return table.assign(file=list(map(str, files)))


@pytest.mark.parametrize(
    "change", [renamed, rows_reordered, columns_reordered, unrelated_columns, reencoded]
)
def test_the_form_of_a_corpus_changes_no_score(table, tmp_path, change):
    changed = change(table, np.random.default_rng(0), tmp_path)
    assert outcome(changed) == pytest.approx(outcome(table), abs=1e-9)


def test_swapped_names_change_no_decision_when_nothing_is_drawn(table):
    names = table.speaker.unique()
    swapped = table.assign(speaker=table.speaker.map(dict(zip(names, names[::-1], strict=True))))
    one, other = (
        evaluate(form, settings={"egemaps-svm.C": 0.01}).predictions.query("system != 'shortcut'")
        for form in (table, swapped)
    )
    assert list(one.prediction) == list(other.prediction)


def test_arbitrary_labels_on_respelled_speakers_stay_at_chance(table):
    rng, number = np.random.default_rng(0), pd.factorize(table.speaker)[0]
    spellings = ["P{:02}", "p{}", "P-{:03}"]
    table["speaker"] = [rng.choice(spellings).format(one + 1) for one in number]
    scores = []
    for _ in range(10):
        result = evaluate(table.assign(style=rng.permutation([*"aaabbb"])[number]), unit="clip")
        folds = result.predictions.fold.groupby(np.tile(number, 2)).nunique()
        assert (folds == 1).all()
        scores.append(result.scores.score[0])
    assert np.mean(scores) == pytest.approx(0.5, abs=0.15)  # Knowing the voices gives over 0.9.
