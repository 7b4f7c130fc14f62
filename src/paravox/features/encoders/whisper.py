"""Whisper's front end and encoder (Radford et al. 2023) as a graph, run by ONNX Runtime."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from paravox.audio import RATE
from paravox.features.encoders import pooling
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.features.encoders.graph import Graph, Value
from paravox.features.spectrograms import hann, triangles
from paravox.runtime import Cache, cache_root, digest, source_digest
from paravox.runtime.onnx import start

_WINDOW, _HOP = 400, 160
_DEPTH_BELS = 8.0

# Without VNNI, a processor adds two products of an unsigned and a signed byte in 16 bits. With
# weights up to 64 that sum, at most 2 · 255 · 64, cannot saturate, so all get the same integers.
WEIGHT_PEAK = 64
_ACTIVATION_PEAK, _ACTIVATION_ZERO = 127.0, np.uint8(128)
_TINY = 1e-20  # The peak of what is all zeros.

Weights = dict[str, np.ndarray]


class OnnxWhisper:
    def __init__(self, checkpoint: Checkpoint, parts: Sequence[Part], int8: bool) -> None:
        cache = Cache(cache_root())
        key = digest(checkpoint.pinned, parts, int8, source_digest(Path(__file__).parents[1]))
        if (entry := cache.get(key)) is None:
            op = Graph()
            vectors = encoder(op.input("samples", np.float32, ["samples"]), checkpoint, parts, int8)
            for part, vector in zip(parts, vectors, strict=True):
                op.output(part, vector, np.float32)
            entry = {"graph": np.frombuffer(op.to_bytes(), np.uint8)}
            cache.put(key, entry)
        self._parts, self._run = parts, start(entry.pop("graph").tobytes())

    def __call__(self, signal: np.ndarray) -> dict[Part, np.ndarray]:
        return dict(zip(self._parts, self._run(samples=signal), strict=True))


def encoder(
    samples: Value, checkpoint: Checkpoint, parts: Sequence[Part], int8: bool
) -> list[Value]:
    """Return each part of a whole clip, pooled."""
    weights = read_weights(checkpoint)
    layers = partial(_layers, checkpoint=checkpoint, weights=weights, parts=parts, int8=int8)
    return pooling.pooled(samples, longest_chunk(weights), layers)


def longest_chunk(weights: Weights) -> int:
    return min(pooling.CHUNK_S * RATE, len(weights["embed_positions.weight"]) * pooling.FRAME)


def log_mel(chunk: Value, bands: int) -> Value:
    """Return Whisper's (1, bands, frames) input. It is not padded to 30 s."""
    op = chunk.op
    # Frames are centred, and the last one is left out.
    padded = op.Pad(chunk, [_WINDOW // 2, _WINDOW // 2 - _HOP], mode="reflect")
    basis = np.fft.rfft(np.diag(hann(_WINDOW).astype(np.float64))).T
    filters = np.concatenate([basis.real, basis.imag])[:, None]
    spectrum = op.Conv(op.Reshape(padded, [1, 1, -1]), filters, strides=[_HOP])
    power = op.MatMul(np.tile(_mel_bank(bands), 2), spectrum * spectrum)
    bels = op.Log(op.Max(power, 1e-10)) / np.log(10)
    return (op.Max(bels, op.ReduceMax(bels) - _DEPTH_BELS) + 4.0) / 4.0


def _mel_bank(bands: int) -> np.ndarray:
    """Return (bands, bins) triangles of equal area on Slaney's scale, linear up to 1 kHz."""
    mel = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), bands + 2)
    corners_hz = np.where(mel < 15, mel * 1000 / 15, 1000 * 6.4 ** ((mel - 15) / 27))
    return (triangles(corners_hz, _WINDOW, RATE) * 2 / (corners_hz[2:] - corners_hz[:-2])).T


def read_weights(checkpoint: Checkpoint) -> Weights:
    """Return the weights up to the last pooled layer, with queries, keys and values joined."""
    with checkpoint.blamed():
        shapes = _shapes(checkpoint)
        weights = checkpoint.weights(("model.encoder.", "encoder.", ""), tuple(shapes))
        checkpoint.refuse_missing([name for name in shapes if name not in weights])
        for name, shape in shapes.items():
            if weights[name].shape != shape:
                raise ValueError(f"{name} has the shape {weights[name].shape}, not {shape}")
    for place in range(checkpoint.layers.stop):
        stem = f"layers.{place}."
        weights[f"{stem}self_attn.k_proj.bias"] = np.zeros(checkpoint.widths["states"], np.float32)
        for kind in ("weight", "bias"):
            three = [weights.pop(f"{stem}self_attn.{name}_proj.{kind}") for name in "qkv"]
            weights[f"{stem}qkv.{kind}"] = np.concatenate(three)
    return weights


def _shapes(checkpoint: Checkpoint) -> dict[str, tuple[int, ...]]:
    config = checkpoint.config
    width, units = checkpoint.widths["states"], checkpoint.widths["units"]
    if (activation := config.get("activation_function", "gelu")) != "gelu":
        raise ValueError(f"its activation is {activation}, not gelu")
    if width % config["encoder_attention_heads"]:
        raise ValueError("its width cannot be shared among its heads")
    layer = {
        **{f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")},
        **{f"{name}_layer_norm": (width,) for name in ("self_attn", "final")},
        "fc1": (units, width),
        "fc2": (width, units),
    }
    modules = {"conv1": (width, config["num_mel_bins"], 3), "conv2": (width, width, 3)} | {
        f"layers.{place}.{name}": shape
        for place in range(checkpoint.layers.stop)
        for name, shape in layer.items()
    }
    return {
        **{f"{name}.weight": shape for name, shape in modules.items()},
        **{f"{name}.bias": shape[:1] for name, shape in modules.items() if "k_proj" not in name},
        "embed_positions.weight": (config["max_source_positions"], width),
    }


def _layers(
    chunk: Value, *, checkpoint: Checkpoint, weights: Weights, parts: Sequence[Part], int8: bool
) -> list[list[Value]]:
    op, heads = chunk.op, checkpoint.config["encoder_attention_heads"]
    multiply = _int8_product if int8 else lambda frames, matrix: frames @ matrix.T

    def product(frames: Value, name: str) -> tuple[Value, np.ndarray]:
        """The bias is left for the next operator to add in passing."""
        matrix = weights.pop(f"{name}.weight")
        rows = np.moveaxis(matrix, 1, -1).reshape(len(matrix), -1)  # A convolution's, tap by tap.
        return multiply(frames, rows), weights[f"{name}.bias"]

    def norm(frames: Value, name: str) -> Value:
        return op.LayerNormalization(frames, weights[f"{name}.weight"], weights[f"{name}.bias"])

    bands = log_mel(chunk, checkpoint.config["num_mel_bins"])
    frames = op.Gelu(op.Conv(bands, weights["conv1.weight"], weights["conv1.bias"], pads=[1, 1]))
    # The second convolution is a product too, of every other frame beside its two neighbours.
    frames = op.Pad(op.Transpose(frames, perm=[0, 2, 1]), [0, 1, 0, 0, 1, 0])
    taps = [op.Slice(frames, [tap], frames.length(1) + (tap - 2), [1], [2]) for tap in range(3)]
    states = op.BiasGelu(*product(op.Concat(*taps, axis=2), "conv2"))
    states += op.Slice(weights["embed_positions.weight"], [0], states.length(1))

    outputs: dict[Part, list[Value]] = {"states": [], "units": []}
    for place in range(checkpoint.layers.stop):
        stem = f"layers.{place}."
        joined, bias = product(norm(states, f"{stem}self_attn_layer_norm"), f"{stem}qkv")
        three = op.Split(joined, axis=2, num_outputs=3)
        attended = op.MultiHeadAttention(*three, bias, num_heads=heads)
        states += op.Add(*product(attended, f"{stem}self_attn.out_proj"))
        units = op.BiasGelu(*product(norm(states, f"{stem}final_layer_norm"), f"{stem}fc1"))
        outputs["units"].append(units)
        if place + 1 < checkpoint.layers.stop or "states" in parts:
            states += op.Add(*product(units, f"{stem}fc2"))
            outputs["states"].append(states)
    return [outputs[part][checkpoint.layers.start :] for part in parts]


def _int8_product(frames: Value, matrix: np.ndarray) -> Value:
    """Return `frames @ matrix.T` in bytes. Each frame and each row has a scale of its own."""
    op = frames.op
    steps = np.maximum(np.abs(matrix).max(axis=1), _TINY) / WEIGHT_PEAK
    rounded = np.rint(matrix / steps[:, None]).astype(np.int8)
    step = op.Max(op.ReduceMax(op.Abs(frames), [-1]), _TINY) / _ACTIVATION_PEAK
    zeros = op.Expand(_ACTIVATION_ZERO, frames.length(1))
    levels = op.QuantizeLinear(frames, op.Reshape(step, [-1]), zeros, axis=1)
    return op.MatMulIntegerToFloat(levels, rounded.T, 1.0, steps, _ACTIVATION_ZERO) * step
