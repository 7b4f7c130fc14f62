"""A Whisper checkpoint with random weights, written without PyTorch."""

import json

import numpy as np
from safetensors.numpy import save_file


def write_whisper(folder, seed=0, width=16, layers=3, positions=1500):
    rng, units = np.random.default_rng(seed), 4 * width
    modules = {"conv1": (width, 80, 3), "conv2": (width, width, 3)}
    for layer in range(layers):
        stem = f"layers.{layer}."
        modules |= {f"{stem}self_attn.{name}_proj": (width, width) for name in [*"qkv", "out"]}
        modules |= {f"{stem}{name}_layer_norm": (width,) for name in ("self_attn", "final")}
        modules |= {f"{stem}fc1": (units, width), f"{stem}fc2": (width, units)}
    weights = {"embed_positions.weight": rng.normal(0, 0.1, (positions, width))}
    for name, shape in modules.items():
        mean, deviation = (1, 0.1) if len(shape) == 1 else (0, np.prod(shape[1:]) ** -0.5)
        weights[f"{name}.weight"] = rng.normal(mean, deviation, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    config = {
        "model_type": "whisper",
        "encoder_layers": layers,
        "d_model": width,
        "encoder_ffn_dim": units,
        "encoder_attention_heads": 2,
        "num_mel_bins": 80,
        "max_source_positions": positions,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    arrays = {f"model.encoder.{name}": one.astype(np.float32) for name, one in weights.items()}
    save_file(arrays, folder / "model.safetensors")
    return folder
