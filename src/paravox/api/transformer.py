"""The features as a step of a scikit-learn pipeline."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from paravox.api.sources import is_path, recording
from paravox.corpus import Corpus
from paravox.errors import InputError
from paravox.features.extraction import ExtractionConfig, extract_rows
from paravox.runtime import Runtime
from paravox.text import listing


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from each recording to one row of functionals.

    Args:
        features: One feature set or several, as `extract` names them.
        sampling_rate: The rate in Hz of signals. Files know their own.
        jobs: The number of threads. Default: every core.
        cache: The folder that keeps finished features, True for the usual one, or False for none.

    >>> noise = np.random.default_rng(0).uniform(-0.5, 0.5, (3, 8000))
    >>> FeatureExtractor("compare", sampling_rate=16000).transform(noise).shape
    (3, 6373)
    """

    def __init__(
        self,
        features: str | Sequence[str] = "compare",
        *,
        sampling_rate: int | None = None,
        jobs: int | None = None,
        cache: str | bool = True,
    ) -> None:
        self.features = features
        self.sampling_rate = sampling_rate
        self.jobs = jobs
        self.cache = cache

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Check the settings. Nothing is learnt, so `transform` also works without this.

        Args:
            X: Ignored.
            y: Ignored.
        """
        self._config()
        return self

    def transform(self, X: Any) -> np.ndarray:  # noqa: N803
        """Return the features, or raise `InputError` if a recording cannot be analysed.

        Args:
            X: A path or a signal per sample: a list, a Series, a table of one column, an array of
                shape (clips, samples), or a corpus or its clips.
        """
        config = self._config()
        items = _samples(X)
        sources = [recording(item, i, self.sampling_rate) for i, item in enumerate(items)]
        run = Runtime.of({"jobs": self.jobs, "cache": self.cache, "quiet": True})
        values = np.empty((len(sources), len(config.columns)), np.float32)
        problems = []
        for place, rows in enumerate(extract_rows(sources, config, run)):
            values[place] = rows.values[0]
            if rows.error:
                problems.append(str(rows.error))
        if problems:
            raise InputError(f"Some recordings cannot be analysed: {listing(problems)}")
        return values

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns.

        Args:
            input_features: Ignored.
        """
        return np.array(self._config().columns, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _config(self) -> ExtractionConfig:
        return ExtractionConfig.of({"features": self.features, "level": "functionals"})


def _samples(table: Any) -> Sequence[Any]:
    if isinstance(table, Corpus):
        return table.clips
    if is_path(table):
        raise InputError(f"X is the one path {str(table)!r}. Give a list, with a path per sample.")
    if getattr(table, "ndim", 1) == 2:
        table = np.asarray(table)
        if table.shape[1] == 1:  # As a ColumnTransformer passes a column.
            return list(table[:, 0])
    return list(table)
