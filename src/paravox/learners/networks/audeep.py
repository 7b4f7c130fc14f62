"""auDeep (Freitag et al. 2017): a recurrent autoencoder whose code describes a spectrogram."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from paravox.audio import RATE
from paravox.features import spectrograms
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, State
from paravox.learners.networks.base import (
    Network,
    create,
    restore,
    state_of,
    train_epochs,
)
from paravox.learners.networks.batches import Clips, Packing
from paravox.learners.networks.config import AutoencoderSettings
from paravox.learners.networks.layers import Dropout
from paravox.learners.networks.recurrent import RememberingGru
from paravox.learners.networks.threads import one_thread, side_by_side

BANDS = 128
LAYERS = 2


def mel_spectrograms(
    waveforms: FeatureBatch, settings: AutoencoderSettings, floor_db: float
) -> FeatureBatch:
    """Return the spectrogram of the middle of each clip, scaled by its own extremes to [-1, 1]."""
    window = spectrograms.hann(2 * max(1, round(settings.window_seconds * RATE / 2)))
    bank = spectrograms.triangles(spectrograms.mel_corners(BANDS, 0, RATE / 2), len(window), RATE)
    samples = max(len(window), round(settings.max_seconds * RATE))
    scaled = []
    for waveform in waveforms:
        middle = waveform[max(0, len(waveform) - samples) // 2 :][:samples, 0]
        zeros = samples - len(middle)
        padded = np.pad(np.nan_to_num(middle), (zeros // 2, zeros - zeros // 2))
        power = spectrograms.band_power(padded, window, len(window) // 2, bank)
        level = spectrograms.decibels(power, floor_db)
        low, high = level.min(), level.max()
        scaled.append((2 * level - (high + low)) / (high - low or 1))
    return FeatureBatch.of(scaled)


class Stack(nn.Module):
    """GRU layers over clips of one length, with dropout on each layer's input and output."""

    def __init__(self, settings: AutoencoderSettings) -> None:
        super().__init__()
        cells = settings.cells
        self.layers = nn.ModuleList(RememberingGru(width, cells) for width in (BANDS, cells))
        self.dropout = Dropout(settings.dropout)

    def forward(self, frames: Tensor, starts: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Map (steps, clips, bands) to the top layer's outputs, and all layers' last states."""
        steps, clips, _ = frames.shape
        packing = Packing(np.full(clips, steps))
        rows, ends = frames.flatten(0, 1), []
        for number, layer in enumerate(self.layers):
            rows = layer(self.dropout(rows), packing, None if starts is None else starts[:, number])
            ends.append(rows[-clips:])
            rows = self.dropout(rows)
        return rows.unflatten(0, (steps, clips)), torch.cat(ends, dim=1)


class Encoder(Network):
    """The half that is saved."""

    def __init__(self, settings: AutoencoderSettings) -> None:
        super().__init__()
        self.stack = Stack(settings)
        self.code = nn.Linear(LAYERS * settings.cells, 2 * LAYERS * settings.cells)

    def forward(self, frames: Tensor) -> Tensor:
        return self.code(self.stack(frames)[1]).tanh()


class Autoencoder(Network):
    def __init__(self, settings: AutoencoderSettings) -> None:
        super().__init__()
        self.encoder = Encoder(settings)
        self.forwards, self.backwards = Stack(settings), Stack(settings)
        self.bands = nn.Linear(2 * settings.cells, BANDS)

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        """Turn the gradient of the mean squared error into that of its root, and clip it."""
        for weights in self.parameters():
            if weights.grad is not None:
                weights.grad /= 2 * self.squared_error.sqrt() + 1e-12
        nn.utils.clip_grad_value_(self.parameters(), 2.0)

    def forward(self, frames: Tensor) -> Tensor:
        """Return the decoder's estimate of (steps, clips, bands), reversed in time."""
        starts = self.encoder(frames).unflatten(1, (2, LAYERS, -1))
        delayed = torch.cat([torch.zeros_like(frames[:1]), frames[1:].flip(0)])
        ahead, _ = self.forwards(delayed, starts[:, 0])
        behind, _ = self.backwards(delayed.flip(0), starts[:, 1])
        return self.bands(torch.cat([ahead, behind.flip(0)], dim=2)).tanh()

    def loss_terms(self, clips: Clips) -> Iterator[Tensor]:
        """Yield the mean squared error, whose sum `before_step` needs."""
        self.squared_error = torch.zeros((), device=clips.device)
        for piece in self.pieces(clips):
            frames = _frames(clips.take(piece))
            term = nn.functional.mse_loss(self(frames), frames.flip(0)) * len(piece) / len(clips)
            self.squared_error += term.detach()
            yield term


@one_thread()
def fit(
    settings: AutoencoderSettings, audio: list[FeatureBatch], floor_db: float, context: Context
) -> State:
    """Train an autoencoder on all the waveforms, and return its encoder."""
    x = FeatureBatch.of(
        [clip for part in audio for clip in mel_spectrograms(part, settings, floor_db)]
    )
    network = create(partial(Autoencoder, settings), x, context)
    clips = Clips.on(context.device, x)

    def loss_terms(batch: np.ndarray) -> Iterator[Tensor]:
        return network.loss_terms(clips.take(batch))

    for _ in train_epochs(network, loss_terms, np.arange(len(x)), settings, context):
        pass
    return state_of(network.encoder)


def load(settings: AutoencoderSettings, state: State, floor_db: float) -> Callable:
    """Return the function from waveforms to their codes."""
    return partial(_encode, settings, restore(partial(Encoder, settings), state), floor_db)


@one_thread()
@torch.no_grad()
def _encode(
    settings: AutoencoderSettings, encoder: Encoder, floor_db: float, waveforms: FeatureBatch
) -> np.ndarray:
    def encode(first: int) -> np.ndarray:
        x = mel_spectrograms(waveforms.take(slice(first, first + 64)), settings, floor_db)
        return encoder(_frames(Clips.on("cpu", x))).numpy()

    return np.concatenate(list(side_by_side(encode, range(0, len(waveforms), 64))))


def _frames(clips: Clips) -> Tensor:
    """Return (steps, clips, bands) of clips that have one length."""
    return clips.packed()[1].unflatten(0, (-1, len(clips)))
