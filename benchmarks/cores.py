"""Wall time of a single fit with one worker and with two, and whether it gives the same bits.

    python -m benchmarks.cores [SYSTEM...]

It needs two idle cores. The clips are the synthetic ones of `benchmarks.networks`.
"""

import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.common import row, table
from benchmarks.networks import CLASSES, synthetic
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.runtime import Runtime, digest
from paravox.systems.catalog import SYSTEMS

# Rows per second (none for a vector), columns and clips.
SHAPES = {
    "contours-lda": (0, 6144, 4000),
    "whisper-robust": (0, 43008, 1000),
    "blstm-modattn": (100, 130, 1024),
    "compare-gru": (100, 65, 1024),
    "raw-gru": (16000, 1, 64),
    "m34-res": (16000, 1, 16),
    "end2you": (16000, 1, 16),
    "cnn-lstm": (16000, 1, 16),
    "audeep-svm": (16000, 1, 128),
    "window-cnn": (100, 40, 32),
    "posterior-svm": (100, 39, 32),
}


def examples(rate, width, clips):
    if rate:
        return synthetic(rate, width, clips)
    x = FeatureBatch.of(np.random.default_rng(0).standard_normal((clips, width), np.float32))
    return Examples(x, np.arange(clips) % CLASSES, np.arange(clips) % 10, CLASSES)


def timed_fit(learner, train, jobs):
    params = ("shrinkage", 0.3), ("C", 0.01)
    began = time.perf_counter()
    (state,) = Runtime(jobs).map(lambda context: learner.fit(train, params, context), [Context()])
    return time.perf_counter() - began, digest(*state.values())


def main():
    table("System", "One worker", "Two", "Gain", "Same bits")
    for name in sys.argv[1:] or SHAPES:
        learner, train = SYSTEMS[name].learner, examples(*SHAPES[name])
        learner = replace(learner, epochs=1) if hasattr(learner, "epochs") else learner
        timed_fit(learner, train.take(np.arange(8)), 1)  # Imports and kernels.
        (one, first), (two, second) = (timed_fit(learner, train, jobs) for jobs in (1, 2))
        row(f"`{name}`", f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.1f}", first == second)


if __name__ == "__main__":
    main()
