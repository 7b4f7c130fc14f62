"""What fitted systems go by, shown on clips that they have not learnt from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from paravox import audio, features
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Fold
from paravox.features import Feature, FeatureBatch, FeatureSpec, feature_set
from paravox.learners.base import Attends, LearnsFilters, Scores
from paravox.learners.scaling import Scaler
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble, FeatureBatches
from paravox.systems.fitting import FitResult

EXAMPLES = 4
FFT_SIZE = 512
_CLIPS_FOR_MEANS = 500


@dataclass(frozen=True, eq=False)
class AttentionExample:
    """A held-out clip, and where each attention network looked."""

    clip: str
    truth: str
    spectrogram_db: np.ndarray  # (frames, bands): 64 mel bands up to 8 kHz, every 20 ms.
    weights: dict[str, np.ndarray]  # By system: one per 10 ms frame.


def explainable(ensemble: Ensemble, headline: str) -> str | None:
    """Return the headline, or else the first system, whose features all have a kind."""
    for name in (headline, *(member.system.name for member in ensemble.members)):
        members = ensemble.subset(name).members
        if all(
            feature_set(name).kinds(level) for one in members for name, level in one.system.features
        ):
            return name
    return None


@dataclass(frozen=True, eq=False)
class FeatureAblation:
    """One fold's system, scoring with each kind of feature held at its training mean in turn."""

    name: str
    ensemble: Ensemble
    means: dict[FeatureSpec, np.ndarray]

    @classmethod
    def of(cls, name: str, fit: FitResult, fold: Fold, dataset: Dataset) -> "FeatureAblation":
        ensemble = fit.ensemble.subset(name)
        rows = dataset.in_order(fold.train.rows)[:: len(fold.train.rows) // _CLIPS_FOR_MEANS + 1]
        wanted = {member.system.features for member in ensemble.members}
        means = {one: Scaler.fit(dataset.inputs[one].take(rows)).mean for one in wanted}
        return cls(name, ensemble, means)

    def scores(self, inputs: FeatureBatches) -> dict[str, Scores]:
        kinds = {one: _kinds(one) for one in self.means}
        scores = {}
        for kind in sorted({kind for own in kinds.values() for kind in np.unique(own).tolist()}):
            ablated = {
                one: FeatureBatch.of(
                    [np.where(kinds[one] == kind, mean, clip) for clip in inputs[one]]
                )
                for one, mean in self.means.items()
            }
            scores[kind] = self.ensemble.scores(ablated)[self.name]
        return scores


@cache
def _kinds(wanted: FeatureSpec) -> np.ndarray:
    return np.array([kind for name, level in wanted for kind in feature_set(name).kinds(level)])


def attention_examples(
    audited: AuditedCorpus, dataset: Dataset, fits: Mapping[Fold, FitResult]
) -> Iterator[AttentionExample]:
    """Yield a held-out clip of middling length from each of a few classes."""
    fit_of_row = {row: fit for fold, fit in fits.items() for row in fold.test.tolist()}
    rows = np.array(sorted(fit_of_row), dtype=np.int64)
    rows = rows[np.argsort(np.abs(dataset.seconds[rows] - np.median(dataset.seconds)))]
    firsts = np.unique(audited.truth[rows], return_index=True, equal_nan=False)[1]
    for row in rows[np.sort(firsts)[:EXAMPLES]].tolist():
        weights = {
            member.system.name: learner.attention(
                member.state, dataset.inputs[member.system.features].take(slice(row, row + 1))
            )[0]
            for member in fit_of_row[row].ensemble.members
            if isinstance(learner := member.system.learner, Attends)
        }
        if weights:
            clip = audited.corpus.clips[row]
            samples = audio.Recording.of(clip).read().samples
            (mel,) = features.compute(samples, audio.RATE, [Feature("mel", "frames")])
            yield AttentionExample(clip.name, clip.label or "", mel, weights)


def learnt_filters(fit: FitResult) -> dict[str, np.ndarray]:
    return {
        member.system.name: member.system.learner.filters(member.state)
        for member in fit.ensemble.members
        if isinstance(member.system.learner, LearnsFilters)
    }


def filter_responses(kernels: np.ndarray) -> np.ndarray:
    """Return (filters, frequencies): magnitudes relative to each peak, lowest peak first."""
    responses = np.abs(np.fft.rfft(kernels, max(FFT_SIZE, kernels.shape[1])))
    responses /= np.maximum(responses.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return responses[np.argsort(responses.argmax(axis=1), kind="stable")]
