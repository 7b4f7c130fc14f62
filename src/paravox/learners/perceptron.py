"""A perceptron with one hidden layer, for many short vectors. It needs no PyTorch."""

from dataclasses import dataclass

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import (
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    softmax,
)
from paravox.learners.scaling import Scaler

_BATCH = 256
_FEWEST_STEPS = 600  # Little data gets more epochs.


@dataclass(frozen=True)
class Perceptron(Learner):
    units: int = 64
    penalty: float = 0.1
    epochs: int = 10
    learning_rate: float = 0.004

    held_out = "fifth"
    supports_regression = False

    @property
    def equal_priors(self) -> bool:
        return False

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        return {(): self.load(self.fit(train, (), context))(x_val)}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        from sklearn.neural_network import MLPClassifier

        scaler = Scaler.fit(train.x)
        x, classes = scaler(train.x.matrix()), np.arange(train.classes)
        network = MLPClassifier(
            (self.units,),
            alpha=self.penalty,
            batch_size=min(_BATCH, len(x)),
            learning_rate_init=self.learning_rate,
            random_state=np.random.RandomState(context.seed),
        )
        layers, epochs = [], max(self.epochs, _FEWEST_STEPS // (len(x) // _BATCH + 1))
        for epoch in range(epochs):
            network.partial_fit(x, train.y, classes=classes)
            layers.append([one.copy() for one in (*network.coefs_, *network.intercepts_)])
            context.progress.reach((epoch + 1) / epochs)
        # The mean of the later epochs' weights is steadier than the last epoch's.
        means = (np.mean(own, axis=0) for own in zip(*layers[epochs // 2 :], strict=True))
        names = "hidden", "output", "hidden_bias", "output_bias"
        return vars(scaler) | dict(zip(names, means, strict=True))

    def load(self, state: State) -> Predictor:
        scaler = Scaler(state["mean"], state["gain"])

        def scores(x: FeatureBatch) -> Scores:
            hidden = np.maximum(scaler(x.matrix()) @ state["hidden"] + state["hidden_bias"], 0)
            log_odds = hidden @ state["output"] + state["output_bias"]
            # For two classes, scikit-learn has the odds of the second alone.
            return softmax(np.pad(log_odds, ((0, 0), (int(log_odds.shape[1] == 1), 0))))

        return scores
