"""The networks as learners: their settings, with the papers' values as defaults.

PyTorch is imported only when one is trained or applied.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, cast

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples, Params, Scores, State
from paravox.learners.class_weights import upsampling_factors
from paravox.learners.networks.settings import NetworkSettings

if TYPE_CHECKING:
    from paravox.learners.networks.attention import AttentionNetwork
    from paravox.learners.networks.network import Network


@dataclass(frozen=True, kw_only=True)
class NetworkLearner(NetworkSettings):
    """A network that learns from the labels end to end. Held-out speakers choose its epoch."""

    held_out: ClassVar[Literal["folds", "fifth"]] = "fifth"
    supports_regression: ClassVar[bool] = True

    upsample: bool = False  # Whether clips of the smaller classes are repeated.

    def network(self, width: int, outputs: int) -> "Network":
        raise NotImplementedError

    def repeats(self, y: np.ndarray) -> np.ndarray:
        """Return how often up-sampling puts each clip in an epoch."""
        return upsampling_factors(y)

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        from paravox.learners.networks import supervised

        return supervised.sweep(self, train, x_val, context)

    def fit(self, train: Examples, choice: Params, context: Context) -> State:
        from paravox.learners.networks import supervised

        return supervised.fit(self, train, int(dict(choice).get("epoch", self.epochs)), context)

    def predict(self, state: State, x: FeatureBatch) -> Scores:
        from paravox.learners.networks import supervised

        return supervised.predict(self, state, x)


@dataclass(frozen=True, kw_only=True)
class AttentionRnn(NetworkLearner):
    """Su et al. (2018). The defaults give Model 2."""

    epochs: int = 250
    batch: int = 256
    learning_rate: float = 5e-4
    cell: Literal["lstm", "gru"] = "lstm"
    cells: int = 32  # In each direction.
    modified: bool = False  # Whether a frames × frames layer mixes the attention weights.
    frames: int = 800  # With `modified`, a longer clip is scored in parts.
    input_layer: bool = False  # Whether each frame first passes a dense layer.
    dense: int = 64
    dropout: float = 0.5

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.attention import AttentionNetwork

        return AttentionNetwork(self, width, outputs)

    def attention(self, state: State, x: FeatureBatch) -> list[np.ndarray]:
        from paravox.learners.networks.supervised import trained

        network = cast("AttentionNetwork", trained(self, state, x.width))
        return [network.weights(x.take(slice(clip, clip + 1))) for clip in range(len(x))]


@dataclass(frozen=True, kw_only=True)
class WagnerGru(NetworkLearner):
    """What the systems of Wagner et al. (2018) have in common."""

    epochs: int = 20
    batch: int = 32
    learning_rate: float = 1e-3
    upsample: bool = True
    cells: int = 32
    max_seconds: float = 10.0  # A longer clip loses its end; a shorter one gets zeros in front.


@dataclass(frozen=True, kw_only=True)
class FrameGru(WagnerGru):
    """Wagner et al. (2018) on spectrograms or acoustic descriptors."""

    frames_per_second: int = 100  # Of its input.

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.last_step import FrameNetwork

        return FrameNetwork(self, width, outputs)


@dataclass(frozen=True, kw_only=True)
class RawGru(WagnerGru):
    """Wagner et al. (2018) on the waveform."""

    # Their raw*: the convolutions first learn the spectrogram, of unlabelled audio if there is any.
    pretrained: bool = False

    @property
    def pretrains(self) -> bool:
        return self.pretrained

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.raw import RawNetwork

        return RawNetwork(self, outputs)

    def filters(self, state: State) -> np.ndarray:
        return state["blocks.0.convolution.weight"][:, 0]


@dataclass(frozen=True, kw_only=True)
class End2You(NetworkLearner):
    """The ComParE 2018 baseline on the waveform (Tzirakis et al. 2018)."""

    epochs: int = 50
    batch: int = 2
    learning_rate: float = 1e-4
    upsample: bool = True
    cells: int = 128
    dropout: float = 0.5

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.chunks import End2YouNetwork

        return End2YouNetwork(self, outputs)

    def repeats(self, y: np.ndarray) -> np.ndarray:
        """Cycle through each class until it is as large as the largest.

        >>> End2You().repeats(np.array([0, 0, 0, 0, 0, 1, 1]))
        array([1, 1, 1, 1, 1, 3, 2])
        """
        largest = np.bincount(y).max()
        cycles = [np.resize(np.flatnonzero(y == label), largest) for label in np.unique(y)]
        return np.bincount(np.concatenate(cycles))


@dataclass(frozen=True, kw_only=True)
class CnnLstm(NetworkLearner):
    """Trigeorgis et al. (2016). The defaults are those of the authors' later, lighter code."""

    epochs: int = 50
    batch: int = 2
    learning_rate: float = 1e-4
    cells: int = 256
    dropout: float = 0.5
    part_seconds: float = 6.0  # A longer clip is scored in parts.
    # "paper" has the long filters and both directions, and went with 128 cells, batch 50 and 0.002.
    variant: Literal["light", "paper"] = "light"

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.chunks import CnnLstmNetwork

        return CnnLstmNetwork(self, outputs)


@dataclass(frozen=True, kw_only=True)
class WindowCnn(NetworkLearner):
    """Milde & Biemann (2015) on 40 log-mel bands."""

    supports_regression: ClassVar[bool] = (
        False  # A window's weight comes from its class posteriors.
    )

    epochs: int = 1000
    batch: int = 512  # Windows.
    learning_rate: float = 0.01
    dense: int = 1000
    dropout: float = 0.5

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.windows import WindowNetwork

        return WindowNetwork(self, width, outputs)


@dataclass(frozen=True, kw_only=True)
class FrameClassifier(NetworkLearner):
    """The first stage of `PosteriorSvm`, which gives it its settings."""

    upsample: bool = True
    neighbours: int
    dense: int

    def network(self, width: int, outputs: int) -> "Network":
        from paravox.learners.networks.windows import ContextNetwork

        return ContextNetwork(self, width, outputs)
