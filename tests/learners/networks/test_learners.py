"""Every network as a learner, on synthetic clips with a planted signal."""

import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from paravox.errors import InputError
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.networks import end2you
from paravox.learners.networks.base import Network
from paravox.learners.networks.batches import pieces
from paravox.learners.networks.config import (
    AttentionRnn,
    CnnLstm,
    End2You,
    FrameGru,
    RawGru,
    RawResNet,
    WindowCnn,
)
from paravox.learners.networks.supervised import Training
from paravox.learners.networks.two_stage import AuDeep, PosteriorSvm
from paravox.learners.networks.wagner2018 import gammatone_bank
from paravox.runtime import Part, Runtime
from paravox.runtime.threads import Threads

QUICK = {"batch": 8, "learning_rate": 0.01}
# Each with the width of its input; 1 is the waveform.
# fmt: off
LEARNERS = {
    "blstm-attn": (AttentionRnn(epochs=10, **QUICK), 12),
    "dense-bgru-modattn": (AttentionRnn(epochs=10, cell="gru", modified=True, frames=20,
                                        input_layer=True, **QUICK), 12),
    "frames-gru": (FrameGru(epochs=10, max_seconds=0.25, **QUICK), 12),
    "raw-gru": (RawGru(epochs=8, max_seconds=0.3, **QUICK), 1),
    "raw-pretrained-gru": (RawGru(epochs=8, max_seconds=0.3, pretrained=True, **QUICK), 1),
    "m34-res": (RawResNet(epochs=10, channels=8, batch=8, learning_rate=0.002), 1),
    "end2you": (End2You(epochs=8, cells=16, dropout=0.05, batch=4, learning_rate=0.0005), 1),
    "cnn-lstm": (CnnLstm(epochs=14, cells=16, dropout=0.05, batch=4, learning_rate=0.0005,
                         part_seconds=0.08), 1),
    "audeep-svm": (AuDeep(epochs=2, cells=16, max_seconds=0.16, floors_db=(-30, -60), C=(0.1,)), 1),
    "window-cnn": (WindowCnn(epochs=6, dense=32, batch=16), 12),
    "posterior-svm": (PosteriorSvm(epochs=2, dense=16, C=(0.1,), batch=32, learning_rate=0.01), 12),
}
# fmt: on
RATING = [name for name, (learner, _) in LEARNERS.items() if learner.supports_regression]


def planted(levels, width, seed):
    """Return clips in which a level from 0 to 1 sets a tone's pitch, or the place of a ridge."""
    rng = np.random.default_rng(seed)
    clips = []
    for level in levels:
        if width == 1:
            time_s = np.arange(rng.integers(1000, 1900))[:, None] / 16000
            clip = np.sin(2 * np.pi * (600 + 900 * level) * time_s + rng.uniform(0, 7))
        else:
            ridge = np.exp(-np.square(np.linspace(0, 1, width) - level) / 0.1)
            clip = np.tile(3 * ridge, (rng.integers(4, 32), 1))
        clips.append(0.5 * clip + 0.05 * rng.standard_normal(clip.shape))
    x = FeatureBatch.of(clips)
    x.values.flags.writeable = False  # As a map of a file is.
    return x


def classes(width, seed, count=30):
    """Classes 0, 2 and 3 of four, of unequal size. Class 1 has no clip."""
    y = np.resize([0, 2, 3, 0, 0], count)
    return Examples(planted(np.array([0, 0, 0.5, 1])[y], width, seed), y, np.arange(count) % 6, 4)


def ratings(width, seed):
    levels = np.random.default_rng(seed).permutation(np.linspace(0, 1, 40))
    return Examples(planted(levels, width, seed), 500 + 80 * levels, np.arange(40) % 6, 0)


def choice(learner):
    return (("C", learner.C[0]),) if hasattr(learner, "C") else (("epoch", learner.epochs),)


@cache
def trained(name):
    learner, width = LEARNERS[name]
    return learner, learner.fit(classes(width, 0), choice(learner), Context()), classes(width, 1)


@pytest.mark.parametrize("name", LEARNERS)
def test_planted_classes_are_learned_and_an_absent_one_scores_nothing(name):
    learner, state, held = trained(name)

    scores = learner.load(state)(held.x)

    assert np.mean(scores.argmax(axis=1) == held.y) >= 0.9
    np.testing.assert_allclose(scores.sum(axis=1), 1)
    assert not scores[:, 1].any()


@pytest.mark.parametrize("name", RATING)
def test_planted_ratings_are_learned_in_their_own_unit(name):
    learner, width = LEARNERS[name]
    held = ratings(width, 1)

    state = learner.fit(ratings(width, 0), choice(learner), Context())

    errors = learner.load(state)(held.x)[:, 0] - held.y
    assert np.sqrt(np.mean(errors**2)) < 0.6 * held.y.std()


@pytest.mark.parametrize("name", LEARNERS)
def test_a_clip_scores_the_same_alone_as_in_any_batch(name):
    learner, state, held = trained(name)
    extremes = [held.x[0][:1], np.tile(held.x[1], (9, 1)), 0 * held.x[2]]
    x = FeatureBatch.of([*held.x.take(slice(5)), *extremes])

    together = learner.load(state)(x)

    alone = [learner.load(state)(FeatureBatch.of([clip]))[0] for clip in x]
    np.testing.assert_allclose(together, alone, atol=1e-5, equal_nan=False)


@pytest.mark.parametrize("name", LEARNERS)
def test_fits_side_by_side_depend_on_their_seed_alone(name):
    learner, width = LEARNERS[name]
    learner, train = replace(learner, epochs=1), classes(width, 0, count=10)
    shared_generator = torch.get_rng_state()

    def scores(seed):
        return learner.load(learner.fit(train, choice(learner), Context(seed)))(train.x)

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(scores, [1, 2, 1])

    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), shared_generator)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_fit_borrows_idle_workers_and_gives_the_same_bits(name, monkeypatch):
    learner, width = LEARNERS[name]
    learner, train = replace(learner, epochs=1), classes(width, 0, count=10)
    monkeypatch.setattr(Network, "pieces", lambda self, clips: pieces(clips.lengths, 12))
    monkeypatch.setattr(end2you, "SLAB", 2)
    submit = Mock(wraps=Threads.submit)
    monkeypatch.setattr(Threads, "submit", lambda *arguments: submit(*arguments))

    def fit(seed):
        return learner.fit(train, choice(learner), Context(seed))

    (alone,), (helped,) = (Runtime(jobs).map(fit, [0]) for jobs in (1, 3))

    assert submit.call_count > 1
    np.testing.assert_equal(helped, alone)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_sweep_scores_its_first_choice_as_a_fit_would_and_reports_its_progress(name):
    learner, width = LEARNERS[name]
    learner, train = replace(learner, epochs=2), classes(width, 0, count=10)
    x_val, steps = classes(width, 1, count=3).x, []
    context = Context(progress=Part(steps.append))

    first, scores = next(iter(learner.sweep(train, x_val, context).items()))

    refit = learner.load(learner.fit(train, first, Context()))(x_val)
    np.testing.assert_allclose(scores, refit, atol=1e-5)
    assert len(context.losses) == 2
    assert sum(steps) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_damaged_state_is_refused_before_it_reaches_a_kernel(name):
    learner, state, held = trained(name)
    weights = [key for key in state if not key.startswith("svm.")]

    for key in weights[:: len(weights) // 6] + weights[-1:]:
        for damaged in {key: state[key][:-1]}, {key: state[key][None]}, {}:
            with pytest.raises(InputError, match="Train the model again"):
                learner.load({k: v for k, v in state.items() if k != key} | damaged)(held.x)


def test_an_input_of_another_width_is_refused():
    learner, state, _ = trained("blstm-attn")

    with pytest.raises(InputError, match="does not match"):
        learner.load(state)(planted([0], 13, 0))


@pytest.mark.parametrize("name", ["raw-pretrained-gru", "audeep-svm"])
def test_unlabelled_audio_is_learned_from(name):
    learner, train = replace(LEARNERS[name][0], epochs=1), classes(1, 0, count=10)
    contexts = Context(), Context(unlabelled=planted(np.linspace(2, 5, 12), 1, 2))

    without, with_it = (learner.fit(train, choice(learner), context) for context in contexts)

    assert learner.pretrains
    assert not np.allclose(learner.load(without)(train.x), learner.load(with_it)(train.x))


def test_the_convolutions_alone_start_from_those_that_learnt_the_other_corpus():
    learner = replace(LEARNERS["window-cnn"][0], pretrain_epochs=2)
    train, other = classes(12, 0, count=10), classes(12, 2)

    start, plain = (
        Training(learner, train, Context(other_corpus=one)).network.state_dict()
        for one in (other, None)
    )

    learnt = learner.fit(other, (("epoch", 2),), Context())
    changed = [name for name in start if "layers" in name and not start[name].equal(plain[name])]
    assert changed == [f"layers.{n}.{kind}" for n in (0, 4, 8) for kind in ("weight", "bias")]
    for name in changed:
        np.testing.assert_allclose(start[name], learnt[name], atol=1e-6)


def test_the_papers_cnn_lstm_trains_all_its_weights():
    learner, train = CnnLstm(variant="paper", epochs=1, cells=8), classes(1, 0, count=2)

    slow, fast = (
        replace(learner, learning_rate=rate).fit(train, (), Context()) for rate in (1e-9, 1e-3)
    )

    unchanged = {name for name in slow if np.allclose(slow[name], fast[name], atol=1e-4)}
    assert unchanged == {"front.scale.centre", "front.scale.gain", "target.present"}


def test_the_filters_of_the_raw_network_turn_to_the_planted_tones():
    learner, state, _ = trained("raw-gru")

    filters = learner.filters(state)

    assert filters.shape == (16, 64)
    peaks_hz = np.abs(np.fft.rfft(filters, 512)).argmax(axis=1) * 16000 / 512
    assert np.mean((peaks_hz > 400) & (peaks_hz < 1700)) > 0.6  # By chance, 0.16.


def test_the_gammatone_layer_learns_the_planted_tones_and_stays_a_filter_bank():
    learner, held = RawGru(epochs=8, batch=4, max_seconds=0.13, gammatone=True), classes(1, 1)

    state = learner.fit(classes(1, 0), (), Context())

    assert np.mean(learner.load(state)(held.x).argmax(axis=1) == held.y) >= 0.9
    moved = np.abs(learner.filters(state) - gammatone_bank(16, 400)).max()
    assert 0.005 < moved < 0.2


def test_a_sound_is_learned_though_a_second_of_quiet_follows_it():
    def followed_by_quiet(examples):
        clips = [np.pad(clip, ((0, 100), (0, 0))) for clip in examples.x]
        return replace(examples, x=FeatureBatch.of(clips))

    learner = FrameGru(epochs=10, max_seconds=1.4, **QUICK)
    train, held = (followed_by_quiet(classes(12, seed)) for seed in (0, 1))

    scores = learner.load(learner.fit(train, choice(learner), Context()))(held.x)

    assert np.mean(scores.argmax(axis=1) == held.y) >= 0.9


def test_the_window_cnn_stops_once_its_patience_has_passed_without_progress():
    noise = FeatureBatch.of(list(np.random.default_rng(0).standard_normal((1000, 11, 12))))
    train = Examples(noise, np.arange(1000) % 2, np.arange(1000) % 6, 2)
    learner = WindowCnn(epochs=50, patience=1, dense=8)

    sooner, later = (
        len(replace(learner, patience=patience).sweep(train, noise.take(slice(2)), Context()))
        for patience in (1, 3)
    )

    assert sooner + 2 <= later < learner.epochs


def test_only_the_first_seconds_of_a_long_clip_count():
    learner, state, held = trained("frames-gru")
    start = np.resize(held.x[0], (25, 12))

    short, long = learner.load(state)(FeatureBatch.of([start, np.vstack([start, held.x[1]])]))

    np.testing.assert_allclose(short, long, atol=1e-6)


def test_ratings_that_are_all_alike_are_predicted():
    learner, train = AttentionRnn(epochs=1), replace(ratings(12, 0), y=np.full(40, 3.0))

    assert (learner.load(learner.fit(train, (), Context()))(train.x) == 3).all()


def test_divergence_is_reported_with_its_remedy():
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        WindowCnn(epochs=5, dense=8, batch=16, learning_rate=1e9).fit(classes(12, 0), (), Context())


@pytest.mark.parametrize("name", LEARNERS)
def test_undefined_values_are_filled_in_from_the_training_clips(name):
    learner, width = LEARNERS[name]
    learner, train = replace(learner, epochs=1), classes(width, 0, count=10)
    values = train.x.values.copy()
    values[::7, 0] = values[:, 1:2] = np.nan
    x = FeatureBatch(values, train.x.spans)

    predict = learner.load(learner.fit(replace(train, x=x), choice(learner), Context()))

    np.testing.assert_allclose(predict(x).sum(axis=1), 1)
    np.testing.assert_allclose(predict(x)[:1], predict(x.take(slice(1))), atol=1e-5)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_loaded_network_is_not_built_again_and_serves_several_threads(name, monkeypatch):
    learner, state, held = trained(name)
    predict, x = learner.load(state), held.x.take(slice(3))
    expected = predict(x)
    monkeypatch.delattr(torch.nn.Module, "load_state_dict")

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(predict, [x] * 3)), [expected] * 3)


def test_a_cancelled_fit_stops_and_leaves_the_thread_as_it_was():
    def cancel(amount):
        raise CancelledError

    threads = torch.get_num_threads()

    with pytest.raises(CancelledError):
        AttentionRnn().fit(classes(12, 0), (), Context(progress=Part(cancel)))

    assert torch.get_num_threads() == threads
    assert np.float32(1e-30) * np.float32(1e-10) > 0  # Denormal numbers exist again.


def test_the_settings_do_not_import_pytorch():
    code = "import sys, paravox.systems.catalog; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
