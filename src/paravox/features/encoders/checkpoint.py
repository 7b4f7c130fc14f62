"""What a folder of pretrained weights holds, as far as can be told without PyTorch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paravox.errors import InputError

CONFIG = "config.json"
PREPROCESSING = "preprocessor_config.json"
WEIGHTS = "model.safetensors"

MOST_LAYERS = 128
MOST_UNITS = 65_536

# Hidden states pass from layer to layer. Units are the wider activations inside each layer's
# feed-forward block, which fire for one pattern each, so their mean says how often it occurs.
Part = Literal["states", "units"]

# For each `model_type`, the entries that give the depth and the widths of both parts.
_WAV2VEC2_SIZES = "num_hidden_layers", "hidden_size", "intermediate_size"
_SIZES = {
    "whisper": ("encoder_layers", "d_model", "encoder_ffn_dim"),
    "wav2vec2": _WAV2VEC2_SIZES,
    "hubert": _WAV2VEC2_SIZES,
    "wavlm": _WAV2VEC2_SIZES,
}
KINDS = (*_SIZES, "resnet")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    kind: str
    layers: range  # Those that are pooled, counted from 0.
    widths: dict[Part, int]
    config: dict[str, Any]
    preprocessing: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        config = cls.read_config(folder)
        if not (folder / WEIGHTS).is_file():
            raise InputError(
                f"{folder} has no {WEIGHTS}. Weights in other formats can run code, so they are "
                "not read. If you trust them, convert them with transformers' save_pretrained."
            )
        kind = config["model_type"]
        try:
            depth, widths = _sizes(kind, config)
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"{folder / CONFIG} does not give the sizes of a {kind} model of at most "
                f"{MOST_LAYERS} layers and {MOST_UNITS:,} units. Fetch or save the model again."
            ) from None
        # The lowest layers still describe the spectrum, and the last third turns to the words.
        layers = range(depth // 8, -(-2 * depth // 3))
        preprocessing = _json(folder / PREPROCESSING) if (folder / PREPROCESSING).exists() else {}
        return cls(folder, kind, layers, widths, config, preprocessing)

    @staticmethod
    def read_config(folder: Path) -> dict[str, Any]:
        config = _json(folder / CONFIG)
        if (kind := config.get("model_type")) not in KINDS:
            raise InputError(
                f"{folder / CONFIG}: the model's type is {kind!r}. An encoder is one of "
                f"{', '.join(KINDS)}."
            )
        return config

    def columns(self, part: Part) -> tuple[str, ...]:
        places = range(self.widths[part])
        if self.kind == "resnet":
            return tuple(f"deepspectrum[{place}]" for place in places)
        return tuple(
            f"layer{layer + 1}_{part}[{place}]_{statistic}"
            for layer in self.layers
            for statistic in ("mean", "stddev")
            for place in places
        )


def _sizes(kind: str, config: dict[str, Any]) -> tuple[int, dict[Part, int]]:
    if kind == "resnet":
        depth, states, units = sum(config["depths"]), config["hidden_sizes"][-1], 0
    else:
        depth, states, units = (config[entry] for entry in _SIZES[kind])
    whole = all(isinstance(size, int) for size in (depth, states, units))
    if not (whole and 0 < depth <= MOST_LAYERS and 0 < max(states, units) <= MOST_UNITS):
        raise ValueError
    return depth, {"states": states, "units": units}


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. An encoder's folder holds {CONFIG} and "
            f"{WEIGHTS}, as transformers' save_pretrained writes them."
        ) from None
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a JSON object. Fetch or save the model again.") from None
