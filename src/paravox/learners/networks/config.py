"""The networks as learners: their settings, with the papers' values as defaults.

Modules that need PyTorch are named here by strings, and imported when one is trained or applied.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import (
    Bounds,
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    upsampling_factors,
)

# Far above any paper's value. Beyond these, a slip of the finger would exhaust the memory.
Cells = Annotated[int, Bounds(most=2048)]
Units = Annotated[int, Bounds(most=8192)]
Seconds = Annotated[float, Bounds(most=600)]
DropoutRate = Annotated[float, Bounds("of 0 or more", most=0.99)]


def _named(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Learner):
    held_out = "fifth"
    needs = ("torch",)

    epochs: int
    batch: int
    learning_rate: float

    def passes(self, params: Params) -> int:
        return int(dict(params).get("epoch", self.epochs))


@dataclass(frozen=True, kw_only=True)
class NetworkLearner(NetworkSettings):
    """A network that learns from the labels end to end. Held-out speakers choose its epoch."""

    architecture: ClassVar[str]  # A `Network`, made from these settings, a width and the outputs.

    upsample: bool = False  # Whether clips of the smaller classes are repeated.

    @property
    def equal_priors(self) -> bool:
        return self.upsample

    @property
    def stops_after(self) -> int | None:
        """If it stops early: the epochs that may pass without a lower loss on 1 % of its input."""
        return None

    def network(self, width: int, outputs: int) -> Any:
        return _named(self.architecture)(self, width, outputs)

    def repeats(self, y: np.ndarray) -> np.ndarray:
        """Return how often up-sampling puts each clip in an epoch."""
        return upsampling_factors(y)

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        return _named("supervised:sweep")(self, train, x_val, context)

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        return _named("supervised:fit")(self, train, self.passes(params), context)

    def load(self, state: State) -> Predictor:
        return _named("supervised:Trained")(self, state)


@dataclass(frozen=True, kw_only=True)
class AttentionRnn(NetworkLearner):
    """Su et al. (2018). The defaults give Model 2."""

    architecture = "su2018:AttentionNetwork"

    epochs: int = 250
    batch: int = 256
    learning_rate: float = 5e-4
    cell: Literal["lstm", "gru"] = "lstm"
    cells: Cells = 32  # In each direction.
    modified: bool = False  # Whether a frames × frames layer mixes the attention weights.
    frames: Annotated[int, Bounds(most=12_000)] = 800  # With `modified`, longer clips go in parts.
    input_layer: bool = False  # Whether each frame first passes a dense layer.
    dense: Units = 64
    dropout: DropoutRate = 0.5

    def attention(self, state: State, x: FeatureBatch) -> list[np.ndarray]:
        network = _named("supervised:Trained")(self, state).network(x.width)
        return [network.weights(x.take(slice(clip, clip + 1))) for clip in range(len(x))]


@dataclass(frozen=True, kw_only=True)
class WagnerGru(NetworkLearner):
    """What the systems of Wagner et al. (2018) have in common."""

    epochs: int = 20
    batch: int = 32
    learning_rate: float = 1e-3
    upsample: bool = True
    cells: Cells = 32
    max_seconds: Seconds = 10.0  # A longer clip loses its end; a shorter one gets zeros in front.

    @property
    def longest_s(self) -> float:
        return self.max_seconds


@dataclass(frozen=True, kw_only=True)
class FrameGru(WagnerGru):
    """Wagner et al. (2018) on spectrograms or acoustic descriptors."""

    architecture = "wagner2018:FrameNetwork"

    frames_per_second: Annotated[int, Bounds(most=1000)] = 100  # Of its input.


@dataclass(frozen=True, kw_only=True)
class RawGru(WagnerGru):
    """Wagner et al. (2018) on the waveform."""

    architecture = "wagner2018:RawNetwork"

    # Their raw*: the convolutions first learn the spectrogram, of unlabelled audio if there is any.
    pretrained: bool = False
    # Hoshen et al. (2015): the first layer starts as a mel-spaced bank of gammatone filters.
    gammatone: bool = False

    @property
    def pretrains(self) -> bool:
        return self.pretrained

    def filters(self, state: State) -> np.ndarray:
        return state["blocks.0.convolution.weight"][:, 0]


@dataclass(frozen=True, kw_only=True)
class RawResNet(NetworkLearner):
    """M34-res of Dai et al. (2017) on the waveform."""

    architecture = "dai2017:ResidualNetwork"

    epochs: int = 50
    batch: int = 16
    learning_rate: float = 1e-3
    upsample: bool = True
    channels: Annotated[int, Bounds(most=256)] = 48  # Of the first group. Each next has twice.
    part_seconds: Seconds = 4.0  # A longer clip is scored in parts.

    def filters(self, state: State) -> np.ndarray:
        return state["first.convolution.weight"][:, 0]


@dataclass(frozen=True, kw_only=True)
class End2You(NetworkLearner):
    """The ComParE 2018 baseline on the waveform (Tzirakis et al. 2018)."""

    architecture = "end2you:End2YouNetwork"

    epochs: int = 50
    batch: int = 2
    learning_rate: float = 1e-4
    upsample: bool = True
    cells: Cells = 128
    dropout: DropoutRate = 0.5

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

    architecture = "end2you:CnnLstmNetwork"
    supports_traces = True

    epochs: int = 50
    batch: int = 2
    learning_rate: float = 1e-4
    cells: Cells = 256
    dropout: DropoutRate = 0.5
    part_seconds: float = 6.0  # A longer clip is scored in parts.
    # "paper" has the long filters and both directions, and went with 128 cells, batch 50 and 0.002.
    variant: Literal["light", "paper"] = "light"


@dataclass(frozen=True, kw_only=True)
class WindowCnn(NetworkLearner):
    """Milde & Biemann (2015) on 40 log-mel bands."""

    architecture = "window_cnn:WindowNetwork"
    supports_regression = False  # A window's weight comes from its class posteriors.
    transfers = True

    epochs: int = 1000
    patience: int = 100  # Epochs without a lower loss on 1 % of the windows, after which it stops.
    pretrain_epochs: int = 10  # On the other corpus, if there is one.
    batch: int = 512  # Windows.
    learning_rate: float = 0.01
    dense: Units = 1000
    dropout: DropoutRate = 0.5

    @property
    def stops_after(self) -> int:
        return self.patience


@dataclass(frozen=True, kw_only=True)
class FrameClassifier(NetworkLearner):
    """The first stage of `PosteriorSvm`, which gives it its settings."""

    architecture = "window_cnn:ContextNetwork"

    upsample: bool = True
    neighbours: int
    dense: Units


@dataclass(frozen=True, kw_only=True)
class AutoencoderSettings(NetworkSettings):
    """The first stage of `AuDeep`."""

    epochs: int = 64
    batch: int = 256
    learning_rate: float = 1e-3
    cells: Cells = 256
    dropout: DropoutRate = 0.2
    max_seconds: Seconds = 5.0  # The middle of a longer clip is kept.
    window_seconds: Annotated[float, Bounds(most=5)] = 0.08  # The hop is half of it.

    @property
    def pretrains(self) -> bool:
        return True

    @property
    def longest_s(self) -> float:
        return self.max_seconds
