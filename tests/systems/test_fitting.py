import pickle
import threading
import time
from dataclasses import dataclass, field, replace
from importlib.metadata import version

import numpy as np
import pytest

from paravox import metrics
from paravox.evaluation.protocol import plan
from paravox.features import Feature, FeatureBatch
from paravox.learners.base import Learner
from paravox.learners.lda import ShrinkageLda
from paravox.learners.svm import Svm
from paravox.runtime import Cache, Runtime, source_digest
from paravox.systems import fitting, jobs
from paravox.systems.dataset import NOBODY, WITHHELD, TrainSplit
from paravox.systems.fitting import fit
from paravox.systems.fusion import Fusion
from tests import planted

ALONE = Runtime(jobs=1)
SPEAKERS, Y = np.arange(120) // 12, np.arange(120) % 3
X = planted.vectors(SPEAKERS, Y, signal=3)


@dataclass(frozen=True)
class Spy(Learner):
    """Notes whose clips it is shown. The first feature is the speaker, the second the label."""

    seen: list = field(default_factory=list, repr=False)
    fail_after: list = field(default_factory=lambda: [np.inf], repr=False)
    cached = True  # As our own learners are.

    def sweep(self, train, x_val, context):
        self._note("sweep", train.x, x_val, context)
        right = np.eye(3)[x_val.matrix()[:, 1].astype(int)] * 0.7 + 0.1
        return {(("epoch", 1),): right[:, ::-1], (("epoch", 2),): right, (("epoch", 3),): right}

    def fit(self, train, params, context):
        self._note("fit", train.x, None, context)
        return {"epoch": np.array(dict(params)["epoch"])}

    def load(self, state):
        raise NotImplementedError

    def _note(self, step, *inputs_and_context):
        if len(self.seen) >= self.fail_after[0]:
            raise KeyboardInterrupt
        *inputs, context = inputs_and_context
        heard = [x and set(x.matrix()[:, 0].astype(int)) for x in (*inputs, context.unlabelled)]
        self.seen.append((step, *heard))


class FifthSpy(Spy):
    held_out = "fifth"


SPIED = planted.dataset(np.column_stack([SPEAKERS, Y, X[:, 0]]).astype(np.float32), Y, SPEAKERS, 3)
WITHOUT_SPEAKER_9 = TrainSplit(np.flatnonzero(SPEAKERS != 9))


@pytest.mark.parametrize(("spy", "held_sizes"), [(Spy, [3, 3, 3]), (FifthSpy, [2])])
def test_settings_are_chosen_on_other_speakers_of_the_training_part(spy, held_sizes):
    spy = spy()
    (fitted,) = fit(planted.recipe(spy), SPIED, [WITHOUT_SPEAKER_9], 0, ALONE)
    *sweeps, refit = spy.seen
    assert [len(held) for _, _, held, _ in sweeps] == held_sizes
    for _, train, held, _ in sweeps:
        assert not train & held
        assert train | held == set(range(9))
    assert refit[:2] == ("fit", set(range(9)))
    assert fitted.ensemble.members[0].params == (("epoch", 2),)  # The first of the best.


def test_the_official_protocol_tunes_on_devel_and_refits_on_both():
    spy, part = Spy(), replace(WITHOUT_SPEAKER_9, devel=np.flatnonzero(SPEAKERS < 2))
    recipe = planted.recipe(spy, official_params=(("epoch", 3),))
    official, crossed = fit(recipe, SPIED, [part, WITHOUT_SPEAKER_9], 0, ALONE)
    assert spy.seen[0] == ("sweep", set(range(2, 9)), {0, 1}, None)
    assert spy.seen[-2][:2] == ("fit", set(range(9)))
    assert official.ensemble.members[0].state["epoch"] == 3
    assert crossed.ensemble.members[0].state["epoch"] == 2


def test_unlabelled_copies_of_held_out_clips_never_reach_a_learner():
    repeats, spy = np.r_[np.arange(10), NOBODY, WITHHELD], Spy()
    extra = {planted.FEATURES: FeatureBatch.of(np.tile(repeats[:, None], 3))}
    dataset = replace(SPIED, unlabelled=extra, repeats=repeats)
    fit(planted.recipe(spy), dataset, [WITHOUT_SPEAKER_9], 0, ALONE)
    assert [unlabelled == train | {NOBODY} for _, train, _, unlabelled in spy.seen] == [True] * 4


def test_a_stopped_run_resumes_and_other_labels_start_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "WORTH_KEEPING_S", -1)
    runtime, spy = Runtime(jobs=1, cache=Cache(tmp_path)), Spy(fail_after=[2])
    with pytest.raises(KeyboardInterrupt):
        fit(planted.recipe(spy), SPIED, [WITHOUT_SPEAKER_9], 0, runtime)
    spy.fail_after[0] = np.inf
    for _ in range(2):
        (fitted,) = fit(planted.recipe(spy), SPIED, [WITHOUT_SPEAKER_9], 0, runtime)
        assert [step for step, *_ in spy.seen] == ["sweep"] * 3 + ["fit"]
        assert fitted.ensemble.members[0].params == (("epoch", 2),)
    fit(planted.recipe(spy), replace(SPIED, truth=2 - SPIED.truth), [WITHOUT_SPEAKER_9], 0, runtime)
    assert len(spy.seen) == 8


@pytest.mark.parametrize("changed", ["version", "source_digest"])
def test_kept_fits_are_not_served_after_a_change_of_code(changed, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "WORTH_KEEPING_S", -1)
    monkeypatch.setattr(fitting, "_code_key", fitting._code_key.__wrapped__)
    monkeypatch.setattr(Spy, "needs", ("torch",))
    runtime, spy = Runtime(jobs=1, cache=Cache(tmp_path)), Spy()
    fit(planted.recipe(spy), SPIED, [WITHOUT_SPEAKER_9], 0, runtime)

    # PyTorch is upgraded, or a folder that holds the spectrograms is edited.
    stand_ins = {
        "version": lambda name: "99" if name == "torch" else version(name),
        "source_digest": lambda path: any(path.rglob("spectrograms.py")) or source_digest(path),
    }
    monkeypatch.setattr(fitting, changed, stand_ins[changed])
    fit(planted.recipe(spy), SPIED, [WITHOUT_SPEAKER_9], 0, runtime)

    assert len(spy.seen) == 8


def test_a_member_is_loaded_once_and_can_still_be_sent_to_a_worker(monkeypatch):
    dataset = planted.dataset(X, Y, SPEAKERS, 3)
    (member,) = fit(planted.recipe(), dataset, [WITHOUT_SPEAKER_9], 0, ALONE)[0].ensemble.members
    scores = member.scores(dataset.inputs)

    assert (pickle.loads(pickle.dumps(member)).scores(dataset.inputs) == scores).all()
    monkeypatch.setattr(Svm, "load", None)
    assert (member.scores(dataset.inputs) == scores).all()


def test_a_fit_depends_on_its_clips_alone_not_on_their_order_company_or_jobs():
    recipe = planted.recipe(Svm(), Svm(noise=0.5), fused=True)
    whole = planted.dataset(X, Y, SPEAKERS, 3)
    (in_fold,) = fit(recipe, whole, [TrainSplit(np.flatnonzero(SPEAKERS != 4))], 0, ALONE)
    rest = np.random.default_rng(0).permutation(np.flatnonzero(SPEAKERS != 4))
    alone = planted.dataset(X[rest], Y[rest], SPEAKERS[rest], 3)
    (trained,) = fit(recipe, alone, [TrainSplit(np.arange(len(rest)))], 0, Runtime(jobs=3))
    held = whole.inputs_of(np.flatnonzero(SPEAKERS == 4))
    expected = in_fold.ensemble.scores(held)
    assert trained.ensemble.scores(held)["fusion"] == pytest.approx(expected["fusion"], abs=1e-9)
    assert expected["fusion"] == pytest.approx((expected["s0"] + expected["s1"]) / 2)


def test_ratings_stay_in_the_range_of_training_also_on_held_out_speakers():
    x = X.copy()
    x[::12, 0] = np.where(SPEAKERS[::12] % 2, 30, -30)  # One wild clip of each speaker.
    dataset = planted.dataset(x, np.clip(36 + 10 * X[:, 0], 14, 58), SPEAKERS, 0)

    recipe = planted.recipe(Svm(C=(0.1,)), ShrinkageLda(), fused=True)
    (fitted,) = fit(recipe, dataset, [WITHOUT_SPEAKER_9], 0, ALONE)

    scores = fitted.ensemble.scores({planted.FEATURES: FeatureBatch.of(50 * x)})
    assert (scores["s0"].min(), scores["s0"].max()) == (14, 58)
    for own in *scores.values(), *(tuning.scores for tuning in fitted.tunings.values()):
        assert 14 <= own.min() < own.max() <= 58


def test_a_calibrated_fusion_is_as_sure_as_it_is_right_and_decides_the_same():
    speakers, y = np.arange(1500) // 50, np.arange(1500) % 3
    views = {
        (Feature(str(n)),): planted.vectors(speakers, y, signal=2, seed=n, width=3)
        for n in range(3)
    }
    dataset = planted.dataset(next(iter(views.values())), y, speakers, 3)
    dataset = replace(dataset, inputs={spec: FeatureBatch.of(x) for spec, x in views.items()})
    plain = planted.recipe(*[ShrinkageLda()] * 3, fused=True)
    systems = tuple(
        replace(one, features=spec) for one, spec in zip(plain.systems, views, strict=True)
    )

    def fused(fusion):
        recipe = replace(plain, systems=systems, fusion=fusion)
        (fitted,) = fit(recipe, dataset, [TrainSplit(np.arange(750))], 0, ALONE)
        return fitted.ensemble.scores(dataset.inputs)["fusion"][750:]

    mean, calibrated = fused(Fusion()), fused(Fusion(calibrate=True))

    accuracy = np.mean(mean.argmax(axis=1) == y[750:])
    assert (mean.argmax(axis=1) == calibrated.argmax(axis=1)).all()
    assert mean.max(axis=1).mean() < accuracy - 0.12
    assert calibrated.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_networks_take_turns_on_a_gpu(monkeypatch):
    running, overlaps, note = threading.Lock(), [], Spy._note

    def slowly(*arguments):
        overlaps.append(running.locked())
        with running:
            time.sleep(0.02)
            note(*arguments)

    monkeypatch.setattr(Spy, "_note", slowly)
    monkeypatch.setattr(Spy, "needs", ("torch",))
    fit(planted.recipe(Spy()), SPIED, [WITHOUT_SPEAKER_9], 0, Runtime(jobs=3, device="cuda"))

    assert overlaps == [False] * 4


def test_arbitrary_labels_on_seven_and_five_speakers_score_chance():
    speakers, scores = np.arange(12 * 8) // 8, []
    for seed in range(60):
        y = np.random.default_rng(seed).permutation(np.repeat([0, 1], [7, 5]))[speakers]
        dataset = planted.dataset(planted.vectors(speakers, y, signal=0, seed=seed), y, speakers, 2)
        folds = plan(planted.audited(speakers, y), None, 0).folds
        fits = fit(planted.recipe(), dataset, [fold.train for fold in folds], 0, ALONE)
        predicted = np.empty_like(y)
        for fold, one in zip(folds, fits, strict=True):
            predicted[fold.test] = one.ensemble.scores(dataset.inputs_of(fold.test))["s0"].argmax(1)
        scores.append(metrics.score(y, predicted, 2))
    print(f"mean UAR {np.mean(scores):.3f}")
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)
