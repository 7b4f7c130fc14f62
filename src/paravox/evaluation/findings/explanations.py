"""What networks go by, shown on clips that they have not learnt from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from paravox import audio, features
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Fold
from paravox.features import Feature
from paravox.learners.base import Attends, LearnsFilters
from paravox.systems.dataset import Dataset
from paravox.systems.fitting import FitResult

EXAMPLES = 4
FFT_SIZE = 512


@dataclass(frozen=True, eq=False)
class AttentionExample:
    """A held-out clip, and where each attention network looked."""

    clip: str
    truth: str
    spectrogram_db: np.ndarray  # (frames, bands): 64 mel bands up to 8 kHz, every 20 ms.
    weights: dict[str, np.ndarray]  # By system: one per 10 ms frame.


def attention_examples(
    audited: AuditedCorpus, dataset: Dataset, fits: Mapping[Fold, FitResult]
) -> Iterator[AttentionExample]:
    """Yield a held-out clip of middling length from each of a few classes."""
    fit_of_row = {row: fit for fold, fit in fits.items() for row in fold.test.tolist()}
    rows = np.array(sorted(fit_of_row), dtype=np.int64)
    rows = rows[np.argsort(np.abs(dataset.seconds[rows] - np.median(dataset.seconds)))]
    firsts = np.unique(audited.truth[rows], return_index=True, equal_nan=False)[1]
    for row in rows[np.sort(firsts)[:EXAMPLES]].tolist():
        attending = [
            (member, learner)
            for member in fit_of_row[row].ensemble.members
            if isinstance(learner := member.system.learner, Attends)
        ]
        if not attending:
            return
        # One time axis holds only the networks that hear the same part of the clip.
        preparation = attending[0][0].system.robustness.preparation
        inputs = dataset.inputs_of(np.array([row]))
        weights = {
            member.system.name: learner.attention(member.state, inputs[member.system.features])[0]
            for member, learner in attending
            if member.system.robustness.trim == preparation.trim
        }
        clip = audited.corpus.clips[row]
        samples = audio.Recording.of(clip).read().samples
        (mel,) = features.compute(samples, audio.RATE, [Feature("mel", "frames", preparation)])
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
