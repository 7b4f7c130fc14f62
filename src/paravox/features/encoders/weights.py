"""Building a transformers module from a checkpoint, without trusting the checkpoint."""

from typing import Any

import torch
from safetensors import safe_open
from transformers import PreTrainedConfig

from paravox.errors import InputError
from paravox.features.encoders.checkpoint import CONFIG, WEIGHTS, Checkpoint
from paravox.text import listing


def restore(
    checkpoint: Checkpoint, model_class: Any, prefixes: tuple[str, ...], **changes: object
) -> Any:
    """Return the model with its weights, whose names in the file may start with any of `prefixes`.

    Only the weights that the model has are read: no decoder, and no layer that `changes` cut off.
    """
    config_class = model_class.config_class
    # Entries that all models share can name code to fetch, such as an attention kernel.
    own = vars(config_class()).keys() - vars(PreTrainedConfig()).keys()
    settings = {name: value for name, value in checkpoint.config.items() if name in own}
    with torch.device("meta"):
        model = model_class(config_class(**settings | changes))

    path = checkpoint.folder / WEIGHTS
    modules = tuple(name.rpartition(".parametrizations")[0] or name for name in model.state_dict())
    with safe_open(path, "pt") as file:
        weights = {
            name: file.get_tensor(key).to(torch.float32, copy=True)
            for key in file.keys()  # noqa: SIM118 (The file is no mapping.)
            for prefix in prefixes
            if key.startswith(prefix) and (name := key.removeprefix(prefix)).startswith(modules)
        }
    if missing := model.load_state_dict(weights, strict=False, assign=True).missing_keys:
        raise InputError(
            f"{path} lacks weights that its {CONFIG} calls for: {listing(missing, most=3)}. "
            "Fetch or save the model again."
        )
    return model.eval()
