"""Each family against its plain version in PyTorch's own layers: outputs and gradients."""

from functools import partial

import numpy as np
import pytest
import torch

from benchmarks import plain_networks as plain
from paravox.features.batch import FeatureBatch, Steps
from paravox.learners.base import Context, Examples
from paravox.learners.networks import end2you
from paravox.learners.networks.audeep import Autoencoder
from paravox.learners.networks.base import create, state_of
from paravox.learners.networks.batches import Clips
from paravox.learners.networks.config import (
    AttentionRnn,
    CnnLstm,
    End2You,
    FrameGru,
    RawGru,
    RawResNet,
)
from paravox.learners.networks.supervised import Training
from paravox.learners.networks.two_stage import AuDeep
from paravox.learners.networks.wagner2018 import GAMMATONE_TAPS, mel_target

FRAMES = [7, 30, 1, 18, 30]
# Around the 5 steps of silence that are kept: none, fewer, exactly those, one skipped, many.
RAW = [7936, 7000, 7936 - 2560, 7936 - 3072, 2500, 1]
CHUNKED = [1500, 640, 100, 2600]

# fmt: off
FAMILIES = {
    "blstm-attn": (AttentionRnn(dropout=0), plain.Attention, FRAMES, 5),
    "bgru-attn": (AttentionRnn(cell="gru", dropout=0), plain.Attention, FRAMES, 5),
    "dense-blstm-modattn": (AttentionRnn(modified=True, frames=40, input_layer=True, dropout=0),
                            plain.Attention, FRAMES, 5),
    "frames-gru": (FrameGru(max_seconds=0.3), plain.Frames, FRAMES, 5),
    "frames-gru, all cut": (FrameGru(max_seconds=0.05), plain.Frames, [5, 9], 5),
    "raw-gru": (RawGru(max_seconds=0.496), plain.Raw, RAW, 1),
    "raw-gru, all cut": (RawGru(max_seconds=0.1), plain.Raw, [1900, 3000], 1),
    "raw-gru, gammatone": (RawGru(max_seconds=0.496, gammatone=True), plain.Raw, RAW, 1),
    "end2you": (End2You(dropout=0), plain.End2You, CHUNKED, 1),
    "cnn-lstm": (CnnLstm(cells=16, dropout=0), plain.CnnLstm, CHUNKED, 1),
}
# fmt: on


def noise(lengths, width):
    rng = np.random.default_rng(0)
    return FeatureBatch.of([0.2 + 0.3 * rng.standard_normal((length, width)) for length in lengths])


@torch.no_grad()
def made(learner, x):
    """Return a network as training may leave it: with gains of any sign, and no bias at 0."""
    network = create(partial(learner.network, x.width, 3), x, Context())
    for name, weights in network.named_parameters():
        if name.endswith(("gain", "shift", "biases")):
            largest = 1.5 if name.endswith("gain") else 0.1
            weights.view(-1).copy_(torch.linspace(-largest, largest, weights.numel()))
        elif weights.shape[-1] == GAMMATONE_TAPS:  # Its tails of zeros would tie in the pooling.
            weights += 0.01 * torch.arange(weights.numel()).square().sin().view_as(weights)
    return network


def tensors(x):
    return [torch.tensor(clip) for clip in x]


def assert_same_gradients(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert theirs.norm() > 0
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()


def assert_agree(network, found, expected):
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    direction = torch.linspace(-1, 2, found.numel()).view_as(found)
    weights = list(network.parameters())
    assert_same_gradients(*(torch.autograd.grad(y, weights, direction) for y in (found, expected)))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("training", [True, False])
def test_outputs_and_gradients_are_those_of_the_plain_version(family, training):
    learner, plain_version, lengths, width = FAMILIES[family]
    x = noise(lengths, width)
    network = made(learner, x)
    clips = Clips.on("cpu", network.examples(x)[0])
    network(clips)  # Gives the batch norms their moments.
    reference = plain_version(network).train(training)

    assert_agree(network, network(clips), reference(tensors(x)))


@pytest.mark.parametrize("training", [True, False])
def test_m34_res_has_the_outputs_and_gradients_of_its_plain_version(training):
    x = noise([5000, 1, 3072, 2500], 1)
    # In single precision, rounding tips a few of so many ReLUs, and the gradients with them.
    network = made(RawResNet(channels=4), x).double()
    clips = Clips(x.values.astype(np.float64), x.spans, torch.device("cpu"))
    network(clips)
    reference = plain.Residual(network).train(training)

    assert_agree(network, network(clips), reference([clip.double() for clip in tensors(x)]))


def test_the_long_filters_of_the_papers_cnn_lstm_equal_direct_convolution():
    x = noise([1300, 600], 1)
    network = made(CnnLstm(variant="paper", cells=8), x).eval()

    with torch.no_grad():
        found, expected = network(Clips.on("cpu", x)), plain.PaperCnnLstm(network)(tensors(x))

    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)


def test_the_loss_of_a_trace_is_the_concordance_of_the_plain_versions_rated_steps():
    x, rated = noise([6400], 1), np.array([9, 0, 1, 3, 4, 7, 8])
    y = np.array([3.0, 1, 2, 5, 4, 4, 0])
    steps = Examples(Steps.along(x).take(rated), y, np.zeros(7), 0)
    run = Training(CnnLstm(cells=8, dropout=0, part_seconds=0.16), steps, Context())

    (loss,) = run.target.loss_terms(run.network, run.clips, run.y, run.weights)

    # Parts of four steps, each heard after two of the part before.
    parts = [torch.tensor(x[0][640 * a : 640 * b]) for a, b in ((0, 4), (2, 8), (6, 10))]
    outputs, _ = plain.CnnLstm(run.network).steps(parts)
    said = torch.cat([outputs[:4, 0], outputs[2:6, 1], outputs[2:4, 2]])[rated, 0]
    truth = torch.tensor((y - y.mean()) / y.std()).float()
    expected = 1 - 2 * (said * truth).mean() / (said.square().mean() + 1)
    assert_agree(run.network, loss, expected)


def test_a_long_clip_whose_activations_are_recomputed_gets_the_same_gradients(monkeypatch):
    monkeypatch.setattr(end2you, "MOST_KEPT", 2)
    monkeypatch.setattr(end2you, "SLAB", 2)
    x = noise(CHUNKED, 1)
    network = made(End2You(dropout=0, cells=8), x)

    assert_agree(network, network(Clips.on("cpu", x)), plain.End2You(network)(tensors(x)))


def test_batch_norms_remember_the_moments_of_the_whole_padded_batch():
    x = noise(RAW, 1)
    network = made(RawGru(max_seconds=0.496), x)
    clips = Clips.on("cpu", x)

    in_training = network(clips)

    torch.testing.assert_close(network.eval()(clips), in_training, atol=1e-5, rtol=1e-4)


def test_the_gammatone_layer_starts_as_auditory_filters_evenly_spaced_in_mel():
    learner = RawGru(gammatone=True)
    network = create(partial(learner.network, 1, 3), noise([9], 1), Context())
    kernels = learner.filters(state_of(network))

    power = np.abs(np.fft.rfft(kernels, 16000)) ** 2  # A bin is 1 Hz.

    centres_hz = 700 * ((1 + 8000 / 700) ** (np.arange(1, 17) / 17) - 1)
    np.testing.assert_allclose(power.argmax(axis=1), centres_hz, rtol=0.01)
    # Glasberg and Moore's equivalent rectangular bandwidths. 25 ms widen the lowest filters.
    widths_hz = power.sum(axis=1) / power.max(axis=1)
    np.testing.assert_allclose(widths_hz[2:], 24.7 + 0.108 * centres_hz[2:], rtol=0.05)
    assert (np.abs(kernels[4:]).argmax(axis=1) > 300).all()  # The latest samples weigh most.


def test_m34_res_has_34_layers_and_four_million_weights():
    weights = list(made(RawResNet(), noise([9], 1)).parameters())

    assert sum(layer.dim() > 1 for layer in weights) == 34
    assert sum(layer.numel() for layer in weights) == pytest.approx(4e6, rel=0.01)


def test_a_finished_network_has_the_moments_of_its_last_weights():
    x = noise(RAW, 1)
    train = Examples(x, np.arange(len(x)) % 2, np.arange(len(x)), 2)
    run = Training(RawGru(max_seconds=0.496, epochs=3, upsample=False), train, Context())
    list(run.epochs())

    predicting = run.finished()(run.clips)

    torch.testing.assert_close(predicting, run.network.train()(run.clips), atol=1e-5, rtol=1e-4)


def test_the_pretraining_loss_counts_the_silence_that_is_skipped():
    x = noise(RAW, 1)
    network = made(RawGru(max_seconds=0.496), x)
    reference = plain.Raw(network)
    signals = reference.padded(tensors(x), network.samples)[..., 0].numpy()
    targets = torch.tensor(np.array([mel_target(signal) for signal in signals]))

    expected = (reference.convolved(tensors(x)).transpose(1, 2) - targets).square().mean()

    torch.testing.assert_close(network.spectrogram_loss(Clips.on("cpu", x)), expected)


def test_the_pretraining_target_has_a_frame_centred_on_each_of_the_312_steps():
    signal = np.zeros(160_000, np.float32)
    signal[100 * 512 + 256] = 1

    target = mel_target(signal)

    assert target.shape == (312, 64)
    assert np.flatnonzero(target.max(axis=1)).tolist() == [100]
    assert (target.min(), target.max()) == (0, 1)


def test_the_autoencoder_follows_the_root_mean_squared_error_of_the_whole_batch():
    x = noise([6] * 5, 128)
    network = create(partial(Autoencoder, AuDeep(cells=8, dropout=0)), x, Context())
    network.piece_rows = 12
    expected = plain.Autoencoder(network)(tensors(x))

    terms = []
    for term in network.loss_terms(Clips.on("cpu", x)):
        term.backward()
        terms.append(term.item())
    network.before_step(None, 0)

    assert len(terms) == 3
    assert np.sqrt(sum(terms)) == pytest.approx(expected.item(), rel=1e-5)
    weights = list(network.parameters())
    assert_same_gradients([w.grad for w in weights], torch.autograd.grad(expected, weights))
