"""What a folder of pretrained weights holds, as far as can be told without PyTorch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from safetensors import safe_open

from paravox.errors import InputError
from paravox.text import listing

CONFIG = "config.json"
PREPROCESSING = "preprocessor_config.json"
PROCESSING = "processor_config.json"  # Since version 5, transformers nests the preprocessing here.
WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"  # Of weights that are split over several files.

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
    pinned: str
    folder: Path
    kind: str
    layers: range  # Those that are pooled, counted from 0.
    widths: dict[Part, int]
    config: dict[str, Any]
    preprocessing: dict[str, Any]

    @classmethod
    def read(cls, pinned: str, folder: Path, *, with_processing: bool) -> "Checkpoint":
        config = cls.read_config(folder)
        if absent := [file.name for file in weight_files(folder) if not file.is_file()]:
            raise InputError(
                f"{folder} has no {absent[0]}. Weights in other formats can run code, so they are "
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
        preprocessing = _preprocessing(folder, kind, with_processing)
        return cls(pinned, folder, kind, layers, widths, config, preprocessing)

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

    def weights(self, prefixes: Sequence[str], wanted: tuple[str, ...]) -> dict[str, np.ndarray]:
        """Return in float32 the weights whose names, after one of `prefixes`, start as wanted."""
        import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16.)

        weights: dict[str, np.ndarray] = {}
        for path in weight_files(self.folder):
            with safe_open(path, "numpy") as file:
                weights |= {
                    name: file.get_tensor(key).astype(np.float32, copy=False)
                    for key in file.keys()  # noqa: SIM118 (The file is no mapping.)
                    for prefix in prefixes
                    if key.startswith(prefix) and (name := key[len(prefix) :]).startswith(wanted)
                }
        return weights

    def refuse_missing(self, names: Sequence[str]) -> None:
        if names:
            raise InputError(
                f"{self.folder} lacks weights that its {CONFIG} calls for: "
                f"{listing(names, most=3)}. Fetch or save the model again."
            )

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn what the libraries say of the files, each in errors of its own, into one error."""
        try:
            yield
        except (InputError, MemoryError, ImportError, AttributeError):
            raise  # The last two tell of a library that has changed, not of the files.
        except Exception as error:
            raise InputError(
                f"{self.folder} holds no usable {self.kind} model "
                f"({' '.join(str(error).split())[:200]}). Fetch or save the model again."
            ) from error


def needs(kind: str) -> tuple[str, ...]:
    """Return the modules beyond the base install that a kind of encoder takes on a CPU."""
    return () if kind == "whisper" else ("torch", "transformers")


def weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).exists() or not (folder / INDEX).exists():
        return [folder / WEIGHTS]
    shards = _json(folder / INDEX).get("weight_map")
    names = sorted(set(map(str, shards.values()))) if isinstance(shards, dict) else []
    if not names or any(Path(name).name != name for name in names):
        raise InputError(
            f"{folder / INDEX} lists no files of its own folder. Fetch or save the model again."
        )
    return [folder / name for name in names]


def _preprocessing(folder: Path, kind: str, with_processing: bool) -> dict[str, Any]:
    """Look where transformers does, and in its order."""
    if with_processing and (folder / PROCESSING).exists():
        nested = _json(folder / PROCESSING)
        entries = (
            ["image_processor"] if kind == "resnet" else ["feature_extractor", "audio_processor"]
        )
        for entry in entries:
            if isinstance(nested.get(entry), dict):
                return nested[entry]
    return _json(folder / PREPROCESSING) if (folder / PREPROCESSING).exists() else {}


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
