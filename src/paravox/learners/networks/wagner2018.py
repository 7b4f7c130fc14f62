"""Wagner et al. (2018): two GRU layers over a fixed length, on frames or on a convolved waveform.

A short clip gets zeros in front. Those give every clip the same states, so they are computed once
for a batch, and each clip starts from the state that its share of them leads to. Likewise only a
few steps of them are convolved. All further steps would equal one of those, which therefore counts
as often in the batch norms, the GRUs and the pre-training loss.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paravox.audio import RATE
from paravox.features import spectrograms
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context
from paravox.learners.networks.base import Network, train_epochs, until_stale
from paravox.learners.networks.batches import Clips, Packing, beginnings, parts, pieces, tensor_on
from paravox.learners.networks.config import FrameGru, RawGru
from paravox.learners.networks.convolution import (
    ChannelFilter,
    SampleFilter,
    in_time_order,
    max_pool,
)
from paravox.learners.networks.layers import BatchNormed, UnitPeak, UnitRange
from paravox.learners.networks.recurrent import RememberingGru
from paravox.learners.networks.threads import each

BLOCKS = ((1, 16, 64), (16, 32, 32), (32, 64, 16))  # Channels, filters and taps.
GAMMATONE_TAPS = 400  # 25 ms. The lowest filter's response has hardly begun after 64 taps.
STRIDE, POOL = 2, 4
STEP = (STRIDE * POOL) ** len(BLOCKS)  # Samples.
# Steps 0 and 1 see the edge's padding. Step 2 sees neither that nor anything past step 4.
STEADY_STEP, SILENT_STEPS = 2, 5
PATIENCE = 3  # Epochs of pre-training without a lower held-out loss.


class LastStep(nn.Module):
    def __init__(self, width: int, cells: int, outputs: int, hop: int = 1) -> None:
        super().__init__()
        self.layers = nn.ModuleList(RememberingGru(inputs, cells, hop) for inputs in (width, cells))
        self.head = nn.Linear(cells, outputs)

    def forward(self, rows: Tensor, packing: Packing, silence: Tensor, leads: np.ndarray) -> Tensor:
        """Clip i is the first `leads[i]` rows of `silence`, followed by its own packed rows."""
        alone = Packing(np.array([len(silence)]))
        for layer in self.layers:
            silence = layer(silence, alone)
            states = torch.cat([torch.zeros_like(silence[:1]), silence])
            rows = layer(rows, packing, states[tensor_on(rows.device, leads)])
        return self.head(rows[tensor_on(rows.device, packing.last)])


class FrameNetwork(Network):
    piece_rows = 16384

    def __init__(self, settings: FrameGru, width: int, outputs: int) -> None:
        super().__init__()
        self.frames = max(1, round(settings.max_seconds * settings.frames_per_second))
        self.scale = UnitRange(width)
        self.recurrent = LastStep(width, settings.cells, outputs)

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return super().examples(beginnings(x, self.frames))

    def forward(self, clips: Clips) -> Tensor:
        packing, frames = clips.packed()
        leads = self.frames - clips.lengths
        silence = frames.new_zeros(max(1, leads.max()), frames.shape[1])
        return self.recurrent(self.scale(frames), packing, silence, leads)


class Block(BatchNormed):
    """Convolution, batch norm, ReLU and max-pool. The batch norm would cancel a bias.

    The pooling is done first, which leaves a quarter of the values to normalise. That is the same
    as long as the norm's gain is positive, so a negative gain gives its sign to the filter.
    """

    def __init__(self, channels: int, filters: int, taps: int, stride: int = STRIDE) -> None:
        super().__init__()
        self.stride = stride
        self.convolution = nn.Conv1d(channels, filters, taps, stride, bias=False)
        self.gain, self.shift = (nn.Parameter(torch.empty(filters)) for _ in range(2))
        self.mean, self.variance = (nn.Buffer(torch.empty(filters)) for _ in range(2))

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        nn.init.trunc_normal_(self.convolution.weight, 0, 0.01, -0.02, 0.02, generator)
        for values, start in (self.gain, 1), (self.shift, 0), (self.mean, 0), (self.variance, 1):
            values.fill_(start)

    def forward(self, clips: list[Tensor], per_step: int, skipped: np.ndarray) -> list[Tensor]:
        """Map each clip's (channels, time). A step is `per_step` outputs of the convolution."""
        sign = torch.where(self.gain < 0, -1.0, 1.0)
        kernels = self.convolution.weight * sign[:, None, None]
        first, stride = kernels.shape[1] == 1, self.stride
        convolve = SampleFilter(kernels, POOL, stride) if first else ChannelFilter(kernels, stride)

        def pooled_and_sums(number: int) -> list[Tensor]:
            time = clips[number].shape[1] // stride
            outputs = convolve(clips[number][0] if first else clips[number])
            pooled = in_time_order(max_pool(outputs, 0, POOL))[:, : time // POOL]
            if not self.training:
                return [pooled]
            counts = outputs.new_zeros(outputs.shape[2], len(outputs))
            counts.view(-1)[:time] = 1
            counts.view(-1)[STEADY_STEP * per_step : time][:1] += int(skipped[number]) * per_step
            return [pooled, _PowerSums.apply(outputs, counts.T.contiguous()[:, None])]

        pooled, *sums = zip(*each(pooled_and_sums, clips, convolve.weights), strict=True)
        if self.training:
            count = sum(clip.shape[1] // stride for clip in clips) + per_step * int(skipped.sum())
            mean, square = torch.stack(sums[0]).double().sum(0) / count
            mean, variance = mean.to(kernels), (square - mean**2).clamp(min=0).to(kernels)
            self._remember(sign * mean.detach(), variance.detach())
        else:
            mean, variance = sign * self.mean, self.variance
        gain = (sign * self.gain * torch.rsqrt(variance + 1e-5))[:, None]
        shift = self.shift[:, None] - gain * mean[:, None]
        return [torch.addcmul(shift, clip, gain).relu_() for clip in pooled]

    def _remember(self, mean: Tensor, variance: Tensor) -> None:
        # A plain mean at first. A starting variance of 1 would outweigh the true one for epochs.
        self.batches += 1
        self.mean.lerp_(mean, max(0.1, 1 / self.batches))
        self.variance.lerp_(variance, max(0.1, 1 / self.batches))


class _PowerSums(torch.autograd.Function):
    """Each filter's sum and sum of squares over (size, filters, blocks), with `counts` each."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, counts: Tensor) -> Tensor:
        ctx.save_for_backward(values, counts)
        counted = values * counts
        return torch.stack([counted.sum(2).sum(0), counted.mul_(values).sum(2).sum(0)])

    @staticmethod
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor, None]:
        values, counts = ctx.saved_tensors
        return (values * (2 * d_sums[1, :, None])).add_(d_sums[0, :, None]).mul_(counts), None


class RawNetwork(Network):
    piece_rows = 30 * RATE

    def __init__(self, settings: RawGru, width: int, outputs: int) -> None:
        super().__init__()
        self.settings = settings
        # Whole outputs of the last convolution, and at least one step.
        self.samples = max(STEP, round(settings.max_seconds * RATE * POOL / STEP) * STEP // POOL)
        self.scale = UnitPeak(1)
        first = (*BLOCKS[0][:2], GAMMATONE_TAPS) if settings.gammatone else BLOCKS[0]
        self.blocks = nn.ModuleList(Block(*sizes) for sizes in (first, *BLOCKS[1:]))
        self.recurrent = LastStep(BLOCKS[-1][1], settings.cells, outputs, STEP)

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        if self.settings.gammatone:
            kernels = self.get_parameter("blocks.0.convolution.weight")[:, 0]
            kernels.copy_(torch.as_tensor(gammatone_bank(*kernels.shape)))

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return super().examples(beginnings(x, self.samples))

    def forward(self, clips: Clips) -> Tensor:
        signals, skipped = self._padded(clips)
        steps = self._convolve(signals, skipped)
        shared = np.where(skipped > 0, STEADY_STEP + 1, 0)
        leads = shared + skipped
        silence = steps[leads.argmax()][np.arange(max(1, leads.max())).clip(max=STEADY_STEP)]
        own = [clip[first:] for clip, first in zip(steps, shared, strict=True)]
        packing = Packing(np.array([len(clip) for clip in own]))
        return self.recurrent(torch.cat(own)[packing.source], packing, silence, leads)

    def pretrain(self, x: FeatureBatch, context: Context) -> Context:
        """Teach the blocks the mel spectrogram, and keep the epoch that is best on a tenth."""
        if not self.settings.pretrained:
            return context
        audio, _ = parts(context.unlabelled or x, self.samples)
        clips = Clips.on(context.device, audio)
        order = np.random.default_rng(context.seed).permutation(len(clips))
        held, drawn = np.split(order, [len(order) // 10]) if len(order) >= 10 else (order, order)

        def loss_terms(batch: np.ndarray) -> Iterator[Tensor]:
            yield self.spectrogram_loss(clips.take(batch))

        def held_out_loss() -> float:
            groups = [held[group] for group in pieces(clips.lengths[held], self.piece_rows)]
            return sum(len(one) * self.spectrogram_loss(clips.take(one)).item() for one in groups)

        stage = context.stage(0.5, own_losses=True)
        epochs = train_epochs(self, loss_terms, drawn, self.settings, stage)
        for _, is_best in until_stale(epochs, held_out_loss, PATIENCE):
            if is_best:
                kept = {name: values.clone() for name, values in self.state_dict().items()}
        self.load_state_dict(kept)
        stage.progress.reach(1)
        return context.stage(0.5)

    def spectrogram_loss(self, clips: Clips) -> Tensor:
        """Return the mean squared error between the blocks' 64 channels and 64 mel bands."""
        signals, skipped = self._padded(clips)
        total = torch.zeros((), device=clips.device)
        outputs = self._convolve(signals, skipped)
        for signal, steps, count in zip(signals, outputs, skipped, strict=True):
            target = torch.as_tensor(mel_target(signal.numpy(force=True))).to(steps)
            errors = (steps - target).square().mean(1)
            total = total + errors.sum() + (int(count) * errors[STEADY_STEP] if count else 0)
        return total / (len(clips) * (self.samples // STEP))

    def _padded(self, clips: Clips) -> tuple[list[Tensor], np.ndarray]:
        """Return the scaled signals with zeros in front, and how many silent steps each lacks."""
        zeros = self.samples - clips.lengths
        skipped = np.maximum(zeros // STEP - SILENT_STEPS, 0)
        signals = [
            functional.pad(self.scale(clips[clip])[:, 0], (int(kept), 0))
            for clip, kept in enumerate(zeros - STEP * skipped)
        ]
        return signals, skipped

    def _convolve(self, signals: list[Tensor], skipped: np.ndarray) -> list[Tensor]:
        """Return each clip's (steps, channels)."""
        values, per_step = [signal[None] for signal in signals], STEP // STRIDE
        for block in self.blocks:
            values = block(values, per_step, skipped)
            per_step //= STRIDE * POOL
        return [clip.T for clip in values]


def gammatone_bank(filters: int, taps: int) -> np.ndarray:
    """Return fourth-order gammatones at the centres of mel bands, reversed as kernels are.

    Each has a peak of 1. The batch norm cancels that scale, but Adam's steps are small beside it,
    so training refines the bank and does not overwrite it.
    """
    from scipy.signal import gammatone  # Slow to import, and predicting needs none of it.

    centres_hz = spectrograms.mel_corners(filters, 0, RATE / 2)[1:-1]
    bank = np.array([gammatone(hz, "fir", numtaps=taps, fs=RATE)[0][::-1] for hz in centres_hz])
    return bank / np.abs(bank).max(axis=1, keepdims=True)


_WINDOW = spectrograms.hann(round(spectrograms.WINDOW_S * RATE))
_BANK = spectrograms.triangles(spectrograms.mel_corners(64, 0, RATE / 2), len(_WINDOW), RATE)


def mel_target(signal: np.ndarray) -> np.ndarray:
    """Return the mel spectrogram within [0, 1], with a frame centred on each step."""
    centred = np.pad(signal, (len(_WINDOW) - STEP) // 2)
    power = spectrograms.band_power(centred, _WINDOW, STEP, _BANK)
    return 1 - spectrograms.decibels(power, spectrograms.FLOOR_DB) / spectrograms.FLOOR_DB
