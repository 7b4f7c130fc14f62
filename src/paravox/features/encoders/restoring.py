"""Building a transformers module from a checkpoint, without trusting the checkpoint."""

from typing import Any

import torch
from transformers import PreTrainedConfig

from paravox.features.encoders.checkpoint import Checkpoint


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
    with checkpoint.blamed():
        with torch.device("meta"):
            model = model_class(config_class(**settings | changes))
        modules = (name.rpartition(".parametrizations")[0] or name for name in model.state_dict())
        weights = checkpoint.weights(prefixes, tuple(modules))
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        loaded = model.load_state_dict(tensors, strict=False, assign=True)
    checkpoint.refuse_missing(loaded.missing_keys)
    return model.eval()
