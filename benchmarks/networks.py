"""Training time of each family of networks on one core or a GPU, beside its plain PyTorch version.

    python -m benchmarks.networks [SYSTEM...] [--device cuda]

The values are synthetic noise. The clips' lengths are drawn like EmoDB's (log-normal, 2.8 s on
average). Both versions go through the product's training loop, on the same batches with the
papers' settings, and take turns. An epoch is a few batches, so times are given per clip.
"""

import argparse
from functools import partial

import numpy as np
import torch

from benchmarks import plain_networks as plain
from benchmarks.common import clock
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.networks.audeep import Autoencoder
from paravox.learners.networks.base import create, train_epochs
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
from paravox.learners.networks.threads import one_thread
from paravox.learners.networks.two_stage import AuDeep

CLASSES = 4  # Of equal size, so that up-sampling adds nothing.
EPOCHS = 2  # Timed, after as many to warm up. A GPU gets five times as many.

# The learner, its plain version, rows per second, columns, and the clips of an epoch.
SYSTEMS = {
    "blstm-modattn": (AttentionRnn(modified=True), plain.Attention, 100, 130, 256),
    "bgru-attn": (AttentionRnn(cell="gru"), plain.Attention, 100, 130, 256),
    "mel-gru": (FrameGru(frames_per_second=50), plain.Frames, 50, 64, 128),
    "compare-gru": (FrameGru(), plain.Frames, 100, 65, 128),
    "raw-gru": (RawGru(), plain.Raw, 16000, 1, 32),
    "raw-gru.gammatone": (RawGru(gammatone=True), plain.Raw, 16000, 1, 32),
    "m34-res": (RawResNet(part_seconds=6), plain.Residual, 16000, 1, 16),
    "m34-res.unmasked": (RawResNet(part_seconds=6), plain.UnmaskedResidual, 16000, 1, 16),
    "end2you": (End2You(), plain.End2You, 16000, 1, 8),
    "cnn-lstm": (CnnLstm(), plain.CnnLstm, 16000, 1, 8),
    "audeep-svm": (AuDeep(), plain.Autoencoder, None, 128, 256),
}


def synthetic(rate, width, clips):
    rng = np.random.default_rng(0)
    seconds = rng.lognormal(np.log(2.6), 0.35, clips).clip(1.2, 6 if width == 1 else 8)
    lengths = (seconds * rate).astype(int) if rate else np.full(clips, 124)
    x = FeatureBatch.of(
        [0.2 * rng.standard_normal((length, width), np.float32) for length in lengths]
    )
    return Examples(x, np.arange(clips) % CLASSES, np.arange(clips), CLASSES)


def contestants(learner, plain_version, examples, device):
    """Return both training runs, and the function that gives both versions' outputs."""
    clips, numbers = Clips.on(device, examples.x), np.arange(len(examples))
    context = Context(device=device)
    if isinstance(learner, AuDeep):
        network = create(partial(Autoencoder, learner), examples.x, context)
        ours = train_epochs(
            network, lambda batch: network.loss_terms(clips.take(batch)), numbers, learner, context
        )
    else:
        run = Training(learner, examples, context)
        network, ours = run.network, run.epochs()
    reference = plain_version(network)

    def plain_outputs(batch):
        signals = [clips[clip] for clip in batch]
        with torch.device(device):
            return reference(signals)

    def plain_loss(batch):
        outputs = plain_outputs(batch)
        if isinstance(learner, AuDeep):
            return [outputs]
        return [
            network.class_losses(outputs, torch.as_tensor(examples.y[batch], device=device)).mean()
        ]

    @torch.no_grad()
    def difference():
        few = clips.take(numbers[:4])
        found = sum(network.loss_terms(few)).sqrt() if isinstance(learner, AuDeep) else network(few)
        reference.eval()
        return (found - plain_outputs(numbers[:4])).abs().max().item()

    return ours, train_epochs(network, plain_loss, numbers, learner, context), difference


def seconds(epochs, device):
    start = clock(device)
    next(epochs)  # An epoch ends by reading its loss, which waits for the GPU.
    return clock(device) - start


def row(name, device):
    learner, plain_version, *shape = SYSTEMS[name]
    examples = synthetic(*shape)
    ours, theirs, difference = contestants(learner, plain_version, examples, device)
    times, epochs = [], EPOCHS if device == "cpu" else 5 * EPOCHS
    for _ in range(2 * epochs):
        with one_thread():
            fast = seconds(ours, device)
        times.append((fast, seconds(theirs, device)))
    fast, slow = 1000 * np.median(times[epochs:], axis=0) / len(examples)
    return f"| `{name}` | {fast:.2f} | {slow:.2f} | {slow / fast:.1f} | {difference():.0e} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("systems", nargs="*", default=SYSTEMS)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    torch.set_num_threads(1)
    print(
        "| System | Ours, ms a clip | Plain, ms a clip | Plain / ours | Largest output difference |"
    )
    print("|---|---|---|---|---|")
    for name in given.systems:
        print(row(name, given.device), flush=True)


if __name__ == "__main__":
    main()
