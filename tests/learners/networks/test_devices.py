"""The path that a GPU takes."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.networks.batches import Clips, Packing
from paravox.learners.networks.config import (
    AttentionRnn,
    CnnLstm,
    End2You,
    FrameGru,
    RawGru,
    RawResNet,
    WindowCnn,
)
from paravox.learners.networks.layers import Random
from paravox.learners.networks.recurrent import Recurrent
from paravox.learners.networks.supervised import Training
from paravox.learners.networks.two_stage import AuDeep, PosteriorSvm
from tests.devices import needs_gpu

CASES = [
    (AttentionRnn(epochs=1, modified=True), (14, 5)),
    (FrameGru(epochs=1, max_seconds=0.2), (14, 5)),
    (RawGru(epochs=1, max_seconds=0.4), (1400, 1)),
    (RawResNet(epochs=1, channels=2), (1400, 1)),
    (End2You(epochs=1, cells=4), (1400, 1)),
    (CnnLstm(epochs=1, cells=4), (1400, 1)),
    (CnnLstm(epochs=1, cells=4, variant="paper"), (1400, 1)),
    (WindowCnn(epochs=1, dense=8), (14, 40)),
]


def two_clips(shape):
    clip = np.random.default_rng(0).standard_normal(shape)
    return Examples(FeatureBatch.of([clip, -clip[1:]]), np.arange(2), np.arange(2), 2)


class OneDevice(TorchDispatchMode):
    """Refuses, as CUDA does, an operation on tensors of two devices."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        assert len({tensor.device for tensor in tensors if tensor.dim()}) <= 1, operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize(("learner", "shape"), CASES)
def test_a_training_step_keeps_every_tensor_on_the_device(learner, shape):
    run, device = Training(learner, two_clips(shape), Context()), torch.device("meta")
    run.network.to(device)
    clips = Clips(torch.tensor(run.clips.values, device=device), run.clips.spans, device)

    with OneDevice():
        for term in run.target.loss_terms(run.network, clips, run.y, run.weights):
            term.backward()

    assert all(weights.grad.device == device for weights in run.network.parameters())


@needs_gpu
@pytest.mark.parametrize(("learner", "shape"), CASES)
def test_a_gpu_finds_the_gradients_that_the_cpu_finds(learner, shape, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)  # It rounds factors to 10 bits.
    run = Training(learner, two_clips(shape), Context())
    for module in run.network.modules():
        module.train(not isinstance(module, Random))  # Each device would draw its own.

    def gradients(device):
        clips = Clips.on(device, FeatureBatch(run.clips.values, run.clips.spans))
        loss = sum(run.target.loss_terms(run.network.to(device), clips, run.y, run.weights))
        found = torch.autograd.grad(loss, list(run.network.parameters()))
        return torch.cat([one.flatten() for one in found]).cpu()

    on_cpu, on_gpu = gradients("cpu"), gradients("cuda")

    assert (on_gpu - on_cpu).norm() < 1e-3 * on_cpu.norm()


@needs_gpu
@pytest.mark.parametrize(
    ("learner", "shape"),
    [
        *CASES,
        (RawGru(epochs=1, max_seconds=0.4, pretrained=True), (1400, 1)),
        (AuDeep(epochs=1, cells=4, C=(1.0,)), (1400, 1)),
        (PosteriorSvm(epochs=1, dense=8, C=(1.0,)), (20, 5)),
    ],
)
def test_a_network_trained_on_a_gpu_scores_the_same_on_the_cpu(learner, shape):
    clips = [*two_clips(shape).x] * 3
    train = Examples(FeatureBatch.of(clips), np.arange(6) % 2, np.arange(6) // 2, 2)
    context = Context(device="cuda")

    ((params, on_gpu),) = learner.sweep(train, train.x, context).items()

    on_cpu = learner.load(learner.fit(train, params, context))(train.x)
    np.testing.assert_allclose(on_cpu, on_gpu, atol=1e-2)


def test_a_clip_too_long_for_cudnn_goes_without_it():
    layer, used = Recurrent("gru", 1, 1), []

    def record(rows, state):
        used.append(torch.backends.cudnn.enabled)
        return rows, state

    layer.layer.forward = record
    for steps in 65_535, 65_536, 10:
        layer.by_torch(torch.zeros(steps, 1), Packing(np.array([steps])), torch.zeros(1, 1))

    assert used == [True, False, True]
