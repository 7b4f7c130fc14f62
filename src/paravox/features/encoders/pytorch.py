"""The speech encoders that PyTorch runs: the wav2vec 2.0 family, and Whisper on a GPU."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from paravox.audio import RATE
from paravox.features.encoders import pooling, whisper
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.features.encoders.graph import Graph, compiled
from paravox.runtime.onnx import start

_WAV2VEC2_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "wavlm": "WavLMModel"}

Layer = dict[Part, torch.Tensor]  # Each is (frames, width).


class SpeechEncoder(ABC):
    def __init__(self, device: str, longest: int = pooling.CHUNK_S * RATE) -> None:
        self.device = device
        self._bounds = compiled(partial(pooling.chunk_bounds, longest=longest), np.int64)
        op = Graph()
        sums = (op.input(name, np.float64, None) for name in ("count", "sums", "squares"))
        op.output("statistics", pooling.statistics(*sums), np.float32)
        self._statistics = start(op.to_bytes())

    def __call__(self, signal: np.ndarray) -> dict[Part, np.ndarray]:
        """Return a (layers, 2, width) array for each part."""
        count, totals = np.zeros(1), dict[Part, np.ndarray]()
        for first, end in pairwise(self._bounds(signal)):
            layers = list(self.layers(signal[first:end]))
            count += len(layers[0]["states"])
            for part in layers[0]:
                own = np.stack([_sums(layer[part]) for layer in layers], axis=1)
                totals[part] = totals.get(part, 0) + own
        return {
            part: self._statistics(count=count, sums=sums, squares=squares)[0]
            for part, (sums, squares) in totals.items()
        }

    @abstractmethod
    def layers(self, chunk: np.ndarray) -> Iterator[Layer]:
        """Yield the layers that are pooled."""


def _sums(frames: torch.Tensor) -> np.ndarray:
    """Return the sums of the frames and of their squares, as (2, 1, width) float64."""
    mean = frames.mean(dim=0)
    variance = (frames - mean).square_().mean(dim=0)
    first, second = torch.stack([mean, variance]).cpu().double().numpy()
    return len(frames) * np.array([[first], [second + first * first]])


class TorchWhisper(SpeechEncoder):
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        weights = whisper.read_weights(checkpoint)
        super().__init__(device, whisper.longest_chunk(weights))
        self._checkpoint = checkpoint
        self._weights = {name: torch.from_numpy(one).to(device) for name, one in weights.items()}
        bands = checkpoint.config["num_mel_bins"]
        self._log_mel = compiled(partial(whisper.log_mel, bands=bands), np.float32)

    def layers(self, chunk: np.ndarray) -> Iterator[Layer]:
        pooled, heads = self._checkpoint.layers, self._checkpoint.config["encoder_attention_heads"]

        def of(name: str) -> tuple[torch.Tensor, torch.Tensor]:
            return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

        def norm(frames: torch.Tensor, name: str) -> torch.Tensor:
            return functional.layer_norm(frames, frames.shape[1:], *of(name))

        frames = torch.from_numpy(self._log_mel(chunk)[0]).to(self.device)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            frames = functional.gelu(functional.conv1d(frames, *of(name), stride, padding=1))
        states = frames.T + self._weights["embed_positions.weight"][: frames.shape[1]]
        for place in range(pooled.stop):
            stem = f"layers.{place}."
            joined = functional.linear(
                norm(states, f"{stem}self_attn_layer_norm"), *of(f"{stem}qkv")
            )
            queries, keys, values = joined.view(1, len(states), 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(queries, keys, values)
            attended = attended[0].transpose(0, 1).flatten(1)
            states = states + functional.linear(attended, *of(f"{stem}self_attn.out_proj"))
            normed = norm(states, f"{stem}final_layer_norm")
            units = functional.gelu(functional.linear(normed, *of(f"{stem}fc1")))
            states = states + functional.linear(units, *of(f"{stem}fc2"))
            if place in pooled:
                yield {"states": states, "units": units}


class Wav2Vec2(SpeechEncoder):
    """Listens in on the layers while transformers runs them."""

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        import transformers

        from paravox.features.encoders.restoring import restore

        super().__init__(device)
        self._model = restore(
            checkpoint,
            getattr(transformers, _WAV2VEC2_CLASSES[checkpoint.kind]),
            (f"{checkpoint.kind}.", ""),
            num_hidden_layers=checkpoint.layers.stop,
            # These would add weights that only training, or a later stage, has a use for.
            mask_time_prob=0.0,
            mask_feature_prob=0.0,
            add_adapter=False,
        ).to(device)
        self._normalises = bool(checkpoint.preprocessing.get("do_normalize", True))
        self._call = threading.local()  # The hooks are shared, but each thread has its own clip.
        for layer in self._model.encoder.layers[checkpoint.layers.start :]:
            layer.feed_forward.output_dense.register_forward_pre_hook(self._hear_units)
            layer.register_forward_hook(self._hear_states)

    def layers(self, chunk: np.ndarray) -> Iterator[Layer]:
        if self._normalises:
            chunk = (chunk - chunk.mean()) / np.sqrt(chunk.var() + 1e-7)
        self._call.layers = []
        self._model(torch.tensor(chunk[None], device=self.device))
        return iter(vars(self._call).pop("layers"))

    def _hear_units(self, module: Any, inputs: Any) -> None:
        self._call.layers.append({"units": inputs[0][0]})

    def _hear_states(self, module: Any, inputs: Any, output: Any) -> None:
        # WavLM's layers return their position bias too.
        (self._call.layers[-1]["states"],) = output[0] if isinstance(output, tuple) else output
