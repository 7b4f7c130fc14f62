"""Whisper and the wav2vec 2.0 family: the mean and deviation over time of their middle layers."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import gelu

from paravox.audio import RATE
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.features.encoders.weights import restore

# Within Whisper's 30 s, and short enough that attention's quadratic cost stays minor.
CHUNK_S = 20
SILENCE_DB = -40.0  # Relative to the clip's loudest frame.
_FRAME = RATE // 50  # The step of all these encoders.
_MARGIN_FRAMES = 5
_WAV2VEC2_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "wavlm": "WavLMModel"}


def trim(signal: np.ndarray) -> np.ndarray:
    """Cut the silence at either end down to 0.1 s. Pauses stay."""
    frames = signal[: len(signal) // _FRAME * _FRAME].reshape(-1, _FRAME)
    power = np.einsum("ij,ij->i", frames, frames, dtype=np.float64)
    first, last = np.flatnonzero(power >= power.max() * 10 ** (SILENCE_DB / 10))[[0, -1]]
    return signal[max(0, first - _MARGIN_FRAMES) * _FRAME : (last + 1 + _MARGIN_FRAMES) * _FRAME]


class Moments:
    """The mean and deviation of frames that arrive chunk by chunk."""

    def __init__(self) -> None:
        self._chunks: list[tuple[int, np.ndarray, np.ndarray]] = []

    def add(self, frames: torch.Tensor) -> None:
        mean = frames.mean(dim=0)
        variance = (frames - mean).square_().mean(dim=0)
        self._chunks.append((len(frames), mean.cpu().numpy(), variance.cpu().numpy()))

    def pooled(self) -> np.ndarray:
        counts, means, variances = zip(*self._chunks, strict=True)
        mean = np.average(means, axis=0, weights=counts)
        variance = np.average(variances + np.square(means - mean), axis=0, weights=counts)
        return np.array([mean, np.sqrt(variance)], np.float32)


class SpeechEncoder(ABC):
    """Listens in on a transformer's layers while a subclass runs it."""

    chunk_samples = CHUNK_S * RATE

    def __init__(self, layers: Sequence[Any], unit_reader: str, device: str) -> None:
        """`unit_reader` names the module in each of `layers` that takes the units as its input."""
        self.device = device
        self._depth = len(layers)
        self._call = threading.local()  # The hooks are shared, but each thread has its own clip.
        for place, layer in enumerate(layers):
            self._listen(place, layer, layer.get_submodule(unit_reader))

    def __call__(self, signal: np.ndarray) -> dict[Part, np.ndarray]:
        """Return a (layers, 2, width) array for each part."""
        moments: dict[Part, list[Moments]] = {
            "states": [Moments() for _ in range(self._depth)],
            "units": [Moments() for _ in range(self._depth)],
        }
        self._call.moments = moments
        signal = trim(signal)
        for chunk in np.array_split(signal, math.ceil(len(signal) / self.chunk_samples)):
            self.run(chunk)
        return {part: np.array([one.pooled() for one in own]) for part, own in moments.items()}

    @abstractmethod
    def run(self, chunk: np.ndarray) -> None: ...

    def _listen(self, place: int, layer: Any, unit_reader: Any) -> None:
        def hear_states(module: Any, inputs: Any, output: Any) -> None:
            # WavLM's layers return their position bias too.
            (states,) = output[0] if isinstance(output, tuple) else output
            self._call.moments["states"][place].add(states)

        def hear_units(module: Any, inputs: Any) -> None:
            self._call.moments["units"][place].add(inputs[0][0])

        layer.register_forward_hook(hear_states)
        unit_reader.register_forward_pre_hook(hear_units)


class Whisper(SpeechEncoder):
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        prefixes = "model.encoder.", "encoder.", ""
        model = restore(checkpoint, WhisperEncoder, prefixes, encoder_layers=checkpoint.layers.stop)
        self._model = model.to(device)
        self._log_mel = transformers.WhisperFeatureExtractor(model.config.num_mel_bins)
        self.chunk_samples = min(self.chunk_samples, model.config.max_source_positions * _FRAME)
        super().__init__(model.layers[checkpoint.layers.start :], "fc2", device)

    def run(self, chunk: np.ndarray) -> None:
        # The model's own forward pass insists on 30 s, most of which would be padding.
        model = self._model
        bands = self._log_mel(chunk, sampling_rate=RATE, padding=False, return_tensors="pt")
        states = gelu(model.conv2(gelu(model.conv1(bands.input_features.to(self.device))))).mT
        states = (states + model.embed_positions.weight[: states.shape[1]]).contiguous()
        for layer in model.layers:
            states = layer(states, None)


class Wav2Vec2(SpeechEncoder):
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        model = restore(
            checkpoint,
            getattr(transformers, _WAV2VEC2_CLASSES[checkpoint.kind]),
            (f"{checkpoint.kind}.", ""),
            num_hidden_layers=checkpoint.layers.stop,
            # These would add weights that only training, or a later stage, has a use for.
            mask_time_prob=0.0,
            mask_feature_prob=0.0,
            add_adapter=False,
        )
        self._model = model.to(device)
        self._normalises = bool(checkpoint.preprocessing.get("do_normalize", True))
        layers = model.encoder.layers[checkpoint.layers.start :]
        super().__init__(layers, "feed_forward.output_dense", device)

    def run(self, chunk: np.ndarray) -> None:
        if self._normalises:
            chunk = (chunk - chunk.mean()) / np.sqrt(chunk.var() + 1e-7)
        self._model(torch.tensor(chunk[None], device=self.device))
