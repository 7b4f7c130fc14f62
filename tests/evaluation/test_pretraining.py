"""What `window-cnn` learns from besides its clips: pitch-shifted copies, and another corpus."""

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.learners.networks.config import WindowCnn

QUICK = {"window-cnn.dense": 8, "window-cnn.pretrain_epochs": 1}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Return a corpus with partitions, and another. A clip's number tells its length in frames."""
    folder, rng = tmp_path_factory.mktemp("pretraining"), np.random.default_rng(0)
    files = [str(folder / f"{number}.wav") for number in range(44)]
    for number, file in enumerate(files):
        time_s = np.arange(410 + 160 * (19 + number)) / 16000
        tone = 0.2 * np.sin(2 * np.pi * (300 + 600 * (number % 2)) * time_s)
        soundfile.write(file, tone + rng.normal(0, 0.05, len(tone)), 16000)
    rows = np.arange(32)
    own = pd.DataFrame({"file": files[:32], "speaker": [f"s{n}" for n in rows // 4]})
    own = own.assign(label=rows % 2, partition=np.repeat(["train", "devel", "test"], [16, 8, 8]))
    # Strangers; a training, a devel and a test speaker by name; a test speaker under another.
    speakers = np.repeat(["x", "y", "s0", "s4", "S07", "alias"], 2)
    soundfile.write(twin := folder / "twin.flac", *soundfile.read(files[24]))
    other = pd.DataFrame({"file": [*files[32:43], twin], "speaker": speakers, "kind": [*"ab"] * 6})
    other.to_csv(folder / "other.csv", index=False)
    return paravox.load_corpus(own, "label"), f"{folder / 'other.csv'} --label kind"


@pytest.fixture
def heard(monkeypatch):
    """Return the clips that each sweep and fit trains, validates and pre-trains on."""
    calls = []

    def spy(method):
        def noted(self, train, second, context):
            inputs = train.x, second, context.other_corpus and context.other_corpus.x
            calls.append([sorted(getattr(x, "lengths", np.array([])) - 20) for x in inputs])
            return method(self, train, second, context)

        return noted

    for name in "sweep", "fit":
        monkeypatch.setattr(WindowCnn, name, spy(getattr(WindowCnn, name)))
    return calls


def run(command, corpus, settings=QUICK, **options):
    return command(corpus, "window-cnn", epochs=1, settings=settings, cache=False, **options)


@pytest.mark.parametrize("command", [paravox.evaluate, paravox.train])
def test_held_out_speakers_are_never_pretrained_on(tables, heard, command, caplog):
    run(command, tables[0], pretrain_on=tables[1])

    assert [other for *_, other in heard] == [[*range(32, 38)], [*range(32, 40)]]
    assert "8 of its 12 clips repeat" in caplog.text


def test_distinct_speakers_are_still_known_by_their_audio(tables, heard):
    model = run(paravox.train, tables[0], pretrain_on=tables[1], distinct_speakers=True)

    assert [other for *_, other in heard] == [[*range(32, 42)]] * 2
    assert "first learnt 2 classes" in repr(model)


def test_shifted_copies_are_only_trained_on(tables, heard, tmp_path):
    model = run(paravox.train, tables[0], QUICK | {"window-cnn.semitones": 1})

    assert heard == [
        [[*np.repeat(range(16), 3)], [*range(16, 24)], []],
        [[*np.repeat(range(24), 3)], [], []],
    ]
    assert "semitones: ±1" in repr(paravox.load_model(model.save(tmp_path / "model")))


def test_another_corpus_needs_labels_and_a_system_that_uses_it(tables):
    corpus, other = tables

    with pytest.raises(paravox.InputError, match="would go unused"):
        paravox.train(corpus, "egemaps-svm", pretrain_on=other)
    with pytest.raises(paravox.InputError, match="needs its labels"):
        run(paravox.train, corpus, pretrain_on=other.removesuffix(" --label kind"))
