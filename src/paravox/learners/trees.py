"""Gradient-boosted trees, for many short vectors. scikit-learn grows them, and NumPy walks them."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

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
    with_absent_classes,
)


@dataclass(frozen=True)
class BoostedTrees(Learner):
    rounds: int = 100
    leaves: int = 20
    depth: int = 8
    learning_rate: float = 0.1

    held_out = "fifth"
    supports_regression = False

    @property
    def equal_priors(self) -> bool:
        return False

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        return {(): self.load(self.fit(train, (), context))(x_val)}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        from sklearn.ensemble import HistGradientBoostingClassifier

        forest = HistGradientBoostingClassifier(
            learning_rate=self.learning_rate,
            max_iter=self.rounds,
            max_leaf_nodes=self.leaves,
            max_depth=self.depth,
            max_features=0.3,
            min_samples_leaf=int(np.clip(len(train) // 500, 10, 200)),
            l2_regularization=1.0,
            early_stopping=False,
            random_state=context.seed,
        )
        with threadpool_limits(1, "openmp"):
            forest.fit(train.x.matrix(), train.y)
        # It has no public way to its trees. A test holds the walk below to its own answers.
        trees = [tree.nodes for trees in forest._predictors for tree in trees]
        sizes = [len(tree) for tree in trees]
        nodes, roots = np.concatenate(trees), np.cumsum(sizes) - sizes
        children = np.column_stack([nodes["left"], nodes["right"]]) + roots.repeat(sizes)[:, None]
        is_leaf = nodes["is_leaf"] > 0
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        return {
            "roots": roots.reshape(self.rounds, -1),
            "columns": nodes["feature_idx"].astype(np.int64),
            "limits": nodes["num_threshold"].copy(),
            "children": children.astype(np.int64),
            "values": nodes["value"].copy(),
            "baseline": forest._baseline_prediction.ravel(),
            "present": train.present,
        }

    def load(self, state: State) -> Predictor:
        present = state["present"] > 0

        def log_odds(rows: np.ndarray) -> np.ndarray:
            clips, nodes = np.arange(len(rows))[:, None, None], state["roots"][None]
            for _ in range(self.depth):  # A leaf leads to itself.
                is_above = rows[clips, state["columns"][nodes]] > state["limits"][nodes]
                nodes = state["children"][nodes, is_above.astype(np.int64)]
            return state["values"][nodes].sum(axis=1) + state["baseline"]

        def scores(x: FeatureBatch) -> Scores:
            odds = np.vstack([*map(log_odds, np.array_split(x.matrix(), len(x) // 1000 + 1))])
            # For two classes, there are the odds of the second alone.
            odds = np.pad(odds, ((0, 0), (present.sum() - odds.shape[1], 0)))
            return with_absent_classes(softmax(odds), present)

        return scores
