"""The pieces of the networks, on cases that can be worked by hand."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.networks.audeep import mel_spectrograms
from paravox.learners.networks.base import create
from paravox.learners.networks.batches import Clips, Packing, parts
from paravox.learners.networks.config import AttentionRnn, End2You, FrameGru, WindowCnn
from paravox.learners.networks.convolution import LongFilter
from paravox.learners.networks.layers import Dropout, UnitPeak, UnitRange
from paravox.learners.networks.su2018 import Attention
from paravox.learners.networks.supervised import Trained, Training, concordance
from paravox.learners.networks.two_stage import AuDeep


def noise(lengths, width):
    rng = np.random.default_rng(0)
    return FeatureBatch.of([rng.standard_normal((length, width)) for length in lengths])


@torch.no_grad()
def test_attention_is_a_softmax_over_each_clips_own_frames():
    # Clip 0 has y = ln 1, ln 3. Clip 1 has one frame. With u = 1: (1/4, 3/4) and (1, 0).
    attention, packing = Attention(1, None), Packing(np.array([2, 1]))
    attention.u.fill_(1)
    rows = torch.tensor([[1.0], [3.0], [9.0]]).log()[packing.source]

    np.testing.assert_allclose(attention(rows, packing), [[1 / 4, 3 / 4], [1, 0]], rtol=1e-6)


@torch.no_grad()
def test_modified_attention_mixes_the_steps_with_the_corner_of_its_matrix():
    # α = (1/4, 3/4). Wᵀα + b = (0, 1/4 · 4 ln 2 + ln 2) = (ln 1, ln 4), so α′ = (1/5, 4/5).
    attention, packing = Attention(1, 3), Packing(np.array([2, 1]))
    attention.u.fill_(1)
    attention.w.copy_(torch.tensor([[0, 4 * np.log(2), 50], [0, 0, 50], [50, 50, 50]]))
    attention.b.copy_(torch.tensor([0, np.log(2), 50]))
    rows = torch.tensor([[1.0], [3.0], [9.0]]).log()[packing.source]

    np.testing.assert_allclose(attention(rows, packing), [[1 / 5, 4 / 5], [1, 0]], rtol=1e-6)


@torch.no_grad()
def test_the_reported_attention_is_in_the_order_of_each_clips_frames():
    x, learner = noise([5, 30, 12], 4), AttentionRnn(epochs=3, learning_rate=0.05)
    with torch.enable_grad():
        state = learner.fit(Examples(x, np.arange(3), np.arange(3), 3), (), Context())
    network = Trained(learner, state).network(4)

    for clip, weights in zip(x, learner.attention(state, x), strict=True):
        outputs, _ = network.recurrent.layer(network.scale(torch.tensor(clip)))
        np.testing.assert_allclose(weights, (outputs @ network.attention.u).softmax(0), atol=1e-5)


@pytest.mark.parametrize("time", [1, 16, 50])
def test_convolution_by_fft_equals_the_direct_one(time):
    torch.manual_seed(0)
    kernels, values = torch.randn(4, 3, 16), torch.randn(3, time)

    expected = torch.conv1d(torch.nn.functional.pad(values, (7, 8)), kernels)

    torch.testing.assert_close(LongFilter(kernels)(values), expected)


def test_a_long_clip_is_scored_as_the_mean_of_its_parts_and_has_a_weight_for_each_frame():
    x, learner = noise([25, 4], 3), AttentionRnn(epochs=1, modified=True, frames=10)
    state = learner.fit(Examples(x, np.arange(2), np.arange(2), 2), (), Context())

    each = learner.load(state)(FeatureBatch.of(np.split(x[0], [8, 16])))

    np.testing.assert_allclose(learner.load(state)(x)[0], each.mean(axis=0), atol=1e-6)
    weights = learner.attention(state, x)
    assert [len(clip) for clip in weights] == [25, 4]
    assert [clip.sum() for clip in weights] == pytest.approx([1, 1])


@given(lengths=st.lists(st.integers(1, 50), min_size=1, max_size=5), most=st.integers(1, 20))
def test_parts_cover_each_clip_in_the_fewest_of_nearly_equal_length(lengths, most):
    x = noise(lengths, 1)

    cut, clip = parts(x, most)

    for number, whole in enumerate(x):
        own = cut.take(np.flatnonzero(clip == number))
        np.testing.assert_array_equal(np.vstack(list(own)), whole)
        assert np.ptp(own.lengths) <= 1
        assert own.lengths.max() <= most
        assert (len(own) - 1) * most < len(whole)


def test_concordance_is_lins_and_a_weight_counts_as_repeats():
    x, y = torch.tensor([[1.0, 2, 3], [2, 2, 5]])
    twice = torch.tensor([0, 1, 2, 2])

    # The covariance is 1, the variances are 2/3 and 2, and the means are 1 apart.
    assert concordance(x, y, torch.ones(3)).item() == pytest.approx(2 / (2 / 3 + 2 + 1))
    assert concordance(x, y, torch.tensor([1.0, 1, 2])).item() == pytest.approx(
        concordance(x[twice], y[twice], torch.ones(4)).item()
    )


def test_up_sampling_repeats_clips_and_the_weights_make_up_the_rest():
    # Five of class 0 and two of class 1, which count 3 times: N = 11, w = 11 / (2 · n).
    y = np.array([0, 0, 0, 0, 0, 1, 1])

    run = Training(FrameGru(), Examples(noise([3] * 7, 2), y, y, 2), Context())

    assert np.bincount(run.drawn).tolist() == [1, 1, 1, 1, 1, 3, 3]
    np.testing.assert_allclose(run.weights, [11 / 10] * 5 + [11 / 12] * 2)


def test_end2yous_probabilities_are_its_sigmoids_over_their_sum():
    outputs = torch.tensor([[0.0, np.log(3)]])  # Sigmoids of 1/2 and 3/4.

    logits = End2You(cells=1).network(1, 2).logits(outputs)

    np.testing.assert_allclose(logits.softmax(1), [[2 / 5, 3 / 5]], rtol=1e-6)


@pytest.mark.parametrize(
    ("layer", "expected"), [(UnitRange, [[0, 0], [1, 0]]), (UnitPeak, [[0.25, 1], [1, 0]])]
)
def test_scaling_takes_its_limits_from_the_training_clips_alone(layer, expected):
    everything = FeatureBatch.of([[[-2.0, 7]], [[99, 99]], [[4, 7]]])
    scale = layer(2)

    scale.initialise(everything.take(np.array([0, 2])), None)

    np.testing.assert_allclose(scale(torch.tensor([[1.0, 7], [50, 0]])), expected)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(rate):
    dropout = Dropout(rate)
    dropout.initialise(None, torch.Generator().manual_seed(0))

    values = dropout(torch.ones(4, 50_001).T)

    np.testing.assert_allclose((values == 0).double().mean(0), rate, atol=0.01)
    assert values.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(values) is values


@torch.no_grad()
def test_window_weights_are_ridge_regressions_on_being_right():
    x = noise([400], 40)
    network = create(partial(WindowCnn(dense=16).network, 40, 2), x, Context()).eval()
    windows = Clips.on("cpu", network.examples(x)[0])
    network.layers[-1].bias -= network(windows).mean(0)  # So that both classes are predicted.
    y = np.random.default_rng(0).integers(0, 2, len(windows))
    scores = network(windows).double().softmax(1)
    inputs = np.array([x[0][start : start + 11] for start in range(0, 390, 2)], float)
    evidence = np.column_stack([scores, np.square(inputs - inputs.mean(0)).sum((1, 2))])

    network.finish(windows, y)

    shares = network.shares(scores, windows)
    for label in 0, 1:
        own = scores.argmax(1).numpy() == label
        ridge = Ridge(0.5).fit(evidence[own], y[own] == label)
        np.testing.assert_allclose(shares[own], ridge.predict(evidence[own]), atol=1e-4)


def test_the_window_cnn_has_the_papers_512_values_before_its_dense_layers():
    dense = [one for one in WindowCnn().network(40, 7).layers if isinstance(one, torch.nn.Linear)]

    assert [layer.weight.shape for layer in dense] == [(1000, 512), (1000, 1000), (7, 1000)]


def test_audeep_reads_the_middle_of_a_clip():
    tone = np.sin(np.arange(16_000) * 0.3)[:, None]
    silence = np.zeros((100_000, 1))
    x = FeatureBatch.of([tone, np.vstack([tone, silence, tone, silence, tone]), silence])

    short, long, silent = mel_spectrograms(x, AuDeep(), -45)

    assert short.shape == (124, 128)
    assert (short.min(), short.max()) == (-1, 1)
    assert np.flatnonzero(short.max(axis=1) > -1).tolist() == list(range(49, 75))  # 2 s to 3 s.
    np.testing.assert_array_equal(short, long)
    assert not silent.any()
