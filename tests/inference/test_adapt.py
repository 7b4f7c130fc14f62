"""`adapt`, on synthetic voices in a room that moves them, or with labels that mean otherwise."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import paravox
from paravox import InputError, WarningCode
from paravox.demo import write_corpus
from tests.inference.freeze import MODELS

QUICK = {"all.copies": 1}
SCORES = ["score_calm", "score_lively", "score_tense"]


@pytest.fixture(scope="module")
def model(voices):
    return paravox.train(paravox.load_corpus(voices, "style"), settings=QUICK)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Eight new speakers, played so fast that the model hears nobody as calm."""
    path = write_corpus(tmp_path_factory.mktemp("elsewhere"), speakers=8, takes=3, seed=7)
    table = pd.read_csv(path)
    table = table.assign(file=[str(path.parent / file) for file in table.file])
    for file in table.file:
        soundfile.write(file, soxr.resample(soundfile.read(file)[0], 27000, 16000), 16000)
    table["speaker"] = "new-" + table.speaker
    return table[:36], table[36:]


def accuracy(model, table):
    return np.mean(model.predict(table).prediction.to_numpy() == table["style"].to_numpy())


def test_unlabelled_audio_wins_back_what_a_shift_cost_and_the_old_model_stays(model, elsewhere):
    own, test = elsewhere
    before = model.predict(test)
    adapted = model.adapt(own.file)

    assert accuracy(adapted, test) > accuracy(model, test) + 0.1
    assert "36 clips, none with a label" in repr(adapted)
    pd.testing.assert_frame_equal(model.predict(test), before)
    reordered = model.adapt(own.file[::-1]).predict(test)[SCORES]
    np.testing.assert_allclose(reordered, adapted.predict(test)[SCORES], atol=1e-9)


def test_labels_that_contradict_the_model_take_its_trust(model, elsewhere):
    turned = {"calm": "lively", "lively": "tense", "tense": "calm"}
    own, test = (part.assign(style=part["style"].map(turned)) for part in elsewhere)
    adapted = model.adapt(own, label="style")
    weights = adapted.saved.adaptation.record.weights

    assert accuracy(adapted, test) > 0.6 > 0.3 > accuracy(model, test)
    assert weights.get("trained", 0) < weights["new"] / 5


def test_a_class_that_the_new_labels_lack_is_still_predicted(model, table):
    adapted = model.adapt(table[table["style"] != "tense"], label="style")
    assert accuracy(adapted, table[table["style"] == "tense"]) > 0.8


@pytest.mark.parametrize("label", [None, "style"])
def test_one_clip_is_enough_and_does_little_harm(model, table, label):
    assert accuracy(model.adapt(table[:1], label=label), table) > 0.9


def test_the_command_saves_what_python_gives(model, elsewhere, command, tmp_path):
    own, test = elsewhere
    own.to_csv(tmp_path / "clinic.csv", index=False)
    old, new = model.save(tmp_path / "old.paravox"), tmp_path / "new.paravox"
    line = "adapt", old, tmp_path / "clinic.csv", "--label", "style", "-o"

    assert command(*line, old)[0] == 2
    assert command(*line, new)[0] == 0
    assert "clinic.csv: 36 clips, 36 with a label" in command("info", new)[1]
    loaded = paravox.load_model(new)
    expected = model.adapt(own, label="style").predict(test)
    pd.testing.assert_frame_equal(loaded.predict(test), expected)
    # A score on what it adapted on is marked as one on training clips is.
    assert loaded.predict(pd.concat(elsewhere)).attrs["assessment"]["seen_clips"] == 36


def test_the_warnings_move_to_the_new_recordings(voices, elsewhere):
    own, test = elsewhere
    plain = paravox.train(paravox.load_corpus(voices, "style"), "egemaps-svm")
    adapted, hiss = plain.adapt(own.file), np.random.default_rng(0).normal(0, 0.06, 24000)

    assert np.mean(plain.predict(test).warning != "") > 0.5
    assert np.mean(adapted.predict(test).warning != "") < 0.15
    assert WarningCode.FAR in adapted.predict(hiss, 16000).warning[0]


def test_ratings_follow_a_new_scale(table, elsewhere):
    def rated(table, low):
        return table.assign(pace=table["style"].map({"calm": 0, "tense": 2, "lively": 3}) + low)

    corpus = paravox.load_corpus(rated(table, 0), "pace")
    model = paravox.train(corpus, task="regression", settings=QUICK)
    own, test = (rated(part, 10) for part in elsewhere)
    found = model.adapt(own, label="pace").predict(test).prediction.to_numpy()

    assert np.sqrt(np.mean((found - test.pace) ** 2)) < test.pace.std()
    assert model.adapt(own.file).predict(test).prediction.between(0, 3).all()


def test_what_cannot_be_adapted_or_adapted_on_says_why(model, table):
    with pytest.raises(InputError, match=r"cannot be adapted.*Train it again"):
        paravox.adapt(MODELS / "format-1-svms.paravox", table.file)
    files = [*table.file[:3], "absent.wav"]
    with pytest.raises(InputError, match=r"(?s)--skip-unreadable.*absent\.wav"):
        model.adapt(files)
    assert "3 clips" in repr(model.adapt(files, skip_unreadable=True))


def test_leaving_corpora_out_shows_the_adapted_score_beside_the_plain_one(
    table, elsewhere, tmp_path
):
    table.to_csv(tmp_path / "studio.csv")
    pd.concat(elsewhere).to_csv(tmp_path / "fast.csv")
    corpora = [
        paravox.load_corpus(tmp_path / f"{name}.csv", "style") for name in ("studio", "fast")
    ]
    result = paravox.evaluate(corpora, "egemaps-svm", folds="corpus")
    model = paravox.train(corpora[0], "egemaps-svm")
    fast = pd.concat(elsewhere)
    odd = fast.speaker.str[-1].astype(int) % 2 == 1
    halves = [accuracy(model.adapt(fast.file[own]), fast[~own]) for own in (odd, ~odd)]

    assert result.findings.adapted["fast.csv"].value == pytest.approx(np.mean(halves))
    assert ">Adapted<" in result.save(tmp_path / "out").read_text()
