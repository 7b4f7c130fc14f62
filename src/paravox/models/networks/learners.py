"""The networks as learners: their settings, with the papers' values as defaults.

PyTorch is imported only when one is trained or applied.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from paravox.errors import unknown
from paravox.features.inputs import Inputs
from paravox.models.balance import upsampling_factors
from paravox.models.contract import Choice, Context, Examples, Scores, State
from paravox.models.networks.recipe import Recipe

if TYPE_CHECKING:
    from paravox.models.networks.network import Network


@dataclass(frozen=True, kw_only=True)
class NetworkLearner(Recipe):
    """A network that learns from the labels end to end. Held-out speakers choose its epoch."""

    held_out: ClassVar[Literal["folds", "fifth"]] = "fifth"
    rates: ClassVar[bool] = True

    upsample: bool = False  # Whether clips of the smaller classes are repeated.

    def network(self, width: int, outputs: int) -> "Network":
        raise NotImplementedError

    def repeats(self, y: np.ndarray) -> np.ndarray:
        """Return how often up-sampling puts each clip in an epoch."""
        return upsampling_factors(y)

    def sweep(self, train: Examples, held_x: Inputs, context: Context) -> dict[Choice, Scores]:
        from paravox.models.networks import supervised

        return supervised.sweep(self, train, held_x, context)

    def fit(self, train: Examples, choice: Choice, context: Context) -> State:
        from paravox.models.networks import supervised

        return supervised.fit(self, train, int(dict(choice).get("epoch", self.epochs)), context)

    def predict(self, state: State, x: Inputs) -> Scores:
        from paravox.models.networks import supervised

        return supervised.predict(self, state, x)


@dataclass(frozen=True, kw_only=True)
class AttentionRnn(NetworkLearner):
    """Su et al. (2018). The defaults give Model 2."""

    epochs: int = 250
    batch: int = 256
    learning_rate: float = 5e-4
    cell: str = "lstm"  # Or "gru".
    cells: int = 32  # In each direction.
    modified: bool = False  # Whether a frames × frames layer mixes the attention weights.
    frames: int = 800  # With `modified`, a longer clip is scored in parts.
    input_layer: bool = False  # Whether each frame first passes a dense layer.
    dense: int = 64
    dropout: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell not in ("lstm", "gru"):
            raise unknown("cell", self.cell, ("lstm", "gru"))

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.models.networks.attention import AttentionNetwork

        return AttentionNetwork(self, width, outputs)

    def attention(self, state: State, x: Inputs) -> list[np.ndarray]:
        from paravox.models.networks.supervised import trained

        network = trained(self, state, x.width)
        return [network.weights(x.take(slice(clip, clip + 1))) for clip in range(len(x))]
