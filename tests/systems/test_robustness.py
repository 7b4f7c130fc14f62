"""Trimming, normalising and copies, from the settings to the saved model."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
import soundfile

import paravox
from paravox.audio import Recording
from paravox.audio.augmentation import Copy
from paravox.features import FeatureBatch
from paravox.learners.base import Learner
from paravox.learners.lda import ShrinkageLda
from paravox.runtime import Runtime
from paravox.systems.dataset import TrainSplit
from paravox.systems.fitting import fit
from paravox.systems.robustness import Robustness
from tests import planted

ALONE = Runtime(jobs=1)
SPEAKERS = np.arange(240) // 24
TRAINED, TESTED = np.flatnonzero(SPEAKERS < 7), np.flatnonzero(SPEAKERS >= 7)
QUICK = {"all.copies": 1}


def with_copies(versions, y):
    """Return a dataset of the first version, with the others as its copies."""
    rows = FeatureBatch.of(np.concatenate(versions))
    clean, *others = (
        {planted.FEATURES: rows.take(part)}
        for part in np.split(np.arange(len(rows)), len(versions))
    )
    copies = {Copy(number): inputs for number, inputs in enumerate(others)}
    return replace(planted.dataset(versions[0], y, SPEAKERS, 2), inputs=clean, copies=copies)


def fitted(dataset, learner, rows=TRAINED):
    recipe = planted.recipe(learner, robustness=Robustness(copies=len(dataset.copies)))
    return fit(recipe, dataset, [TrainSplit(rows)], 0, ALONE)[0]


def accuracy(result, dataset):
    scores = result.ensemble.scores(dataset.inputs_of(TESTED))["s0"]
    return np.mean(scores.argmax(axis=1) == dataset.y(TESTED))


def test_a_planted_leak_through_the_copies_gains_nothing():
    # The labels are random, and a copy gives its clip away.
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(240, 600)).astype(np.float32), rng.integers(2, size=240)
    dataset = with_copies([x, x + 0.01, x - 0.01], y)

    honest, leaky = (fitted(dataset, ShrinkageLda(), rows) for rows in (TRAINED, np.arange(240)))

    assert accuracy(leaky, dataset) > 0.95
    assert accuracy(honest, dataset) < 0.65
    assert max(honest.tunings["s0"].trials.values()) < 0.65


@dataclass(frozen=True)
class Spy(Learner):
    """Rows hold a clip's number, the version and the label. It is right only for version 0."""

    seen: list = field(default_factory=list, repr=False)

    def sweep(self, train, x_val, context):
        self.seen.append([{*map(tuple, x.matrix()[:, :2].tolist())} for x in (train.x, x_val)])
        clip, version, label = x_val.matrix().astype(int).T
        return {(): np.eye(2)[np.where(version, clip // 2 % 2, label)] * 0.98 + 0.01}

    def fit(self, train, params, context):
        self.seen.append([{*map(tuple, train.x.matrix()[:, :2].tolist())}, set()])
        assert np.array_equal(train.x.matrix()[:, 2], train.y)
        return {}

    def load(self, state):
        raise NotImplementedError


def test_copies_go_where_their_clip_goes_and_calibrate_but_are_not_scored():
    clips, spy = np.arange(240), Spy()
    versions = [np.column_stack([clips, np.full(240, n), clips % 2]) for n in range(3)]

    tuning = fitted(with_copies(versions, clips % 2), spy).tunings["s0"]

    assert len(spy.seen) == 4
    for trained, held in spy.seen:
        own, others = ({clip for clip, _ in rows} for rows in (trained, held))
        assert (own & others, own | others) == (set(), set(TRAINED))
        assert trained == {(clip, version) for clip in own for version in range(3)}
        assert held == {(clip, version) for clip in others for version in range(2)}
    assert (tuning.trials, sorted(tuning.rows)) == ({(): 1}, list(TRAINED))
    # Right for all clips and half of their copies.
    assert tuning.scores_of(TRAINED).max(axis=1) == pytest.approx(0.75, abs=0.02)


def test_many_copies_do_not_drown_their_clip():
    dataset = with_copies([np.zeros((240, 1))] * 9, SPEAKERS % 2)
    weights = dataset.examples(planted.FEATURES, TRAINED, [*dataset.copies]).sample_weight
    assert weights.reshape(9, -1).mean(axis=1) == pytest.approx([3] + [0.75] * 8)


@pytest.mark.parametrize(("clips", "copies"), [(100, 8), (2500, 8), (10_000, 2), (10**5, 1)])
def test_a_larger_corpus_gets_fewer_copies(clips, copies):
    assert len(Robustness(copies=8).copies_for(clips)) == copies
    assert Robustness().copies_for(clips) == []


@pytest.fixture(scope="module")
def corpus(voices):
    return paravox.load_corpus(voices, "style")


def scores(model, *signals):
    return np.vstack([model.predict(s, sampling_rate=16000).filter(like="score_") for s in signals])


@pytest.mark.parametrize("off", [None, "trim", "normalise"])
def test_a_saved_model_ignores_pauses_and_level_unless_that_is_turned_off(corpus, off, tmp_path):
    settings = {"all.copies": 0} | ({f"all.{off}": False} if off else {})
    model = paravox.load_model(paravox.train(corpus, settings=settings).save(tmp_path / "model"))
    signal = np.pad(Recording.of(corpus.clips[0]).read().samples, 3200)

    plain, paused, quiet = np.log(scores(model, signal, np.pad(signal, 16000), signal / 8))

    assert ("trims pauses" in str(model)) == (off != "trim")
    assert np.allclose(plain, paused, atol=1e-4) == (off != "trim")
    assert np.allclose(plain, quiet, atol=1e-4) == (off != "normalise")


def test_copies_are_made_once_of_training_clips_alone_and_never_counted(
    table, monkeypatch, tmp_path
):
    made, make = [], Copy.of
    monkeypatch.setattr(Copy, "of", lambda *a, **k: made.append(1) or make(*a, **k))
    table["partition"] = np.where(table.speaker == table.speaker.max(), "test", "train")
    corpus = paravox.load_corpus(table, "style")

    for seed in (0, 1):
        result = paravox.evaluate(corpus, settings=QUICK, seed=seed, cache=tmp_path)
    model = paravox.train(corpus, settings=QUICK, cache=tmp_path)

    assert len(made) == model.saved.provenance.clips == 60
    assert len(result.predictions.query("system == 'fusion'")) == 72


def test_own_noises_shape_the_model_and_may_not_be_clips_of_the_corpus(corpus, tmp_path, caplog):
    soundfile.write(tmp_path / "fan.wav", np.sin(np.arange(8000) / 3) / 4, 8000)
    (tmp_path / "broken.wav").write_text("no audio")
    signal = Recording.of(corpus.clips[0]).read().samples
    plain, noisy = (paravox.train(corpus, settings=QUICK, noise=n) for n in (None, tmp_path))

    assert not np.allclose(*np.log([scores(plain, signal), scores(noisy, signal)]), atol=1e-3)
    assert "Left out of the noises" in caplog.text
    with pytest.raises(paravox.InputError, match="would go unused"):
        paravox.train(corpus, "egemaps-svm", noise=tmp_path)
    soundfile.write(tmp_path / "renamed.wav", signal, 16000, "FLOAT")
    with pytest.raises(paravox.InputError, match=r"renamed\.wav: it is both a --noise and in the"):
        paravox.evaluate(corpus, noise=tmp_path)
