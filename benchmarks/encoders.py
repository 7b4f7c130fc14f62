"""Whisper's encoder in Paravox against the plain call in transformers, on EmoDB's clips.

    python -m benchmarks.encoders [CLIPS [ENCODER...]]

Both start from the samples, run on one thread and are timed clip by clip in turn, after loading
and one warm-up. The clips are spread evenly over the corpus's range of lengths. The error is the
length of a vector's difference from float32's, relative to its own length.
"""

import sys
import time
from functools import partial

import numpy as np
import soundfile
import torch
from transformers import WhisperFeatureExtractor, WhisperModel
from transformers.utils.logging import disable_progress_bar

from benchmarks.common import EMODB, row, table
from paravox.audio import RATE
from paravox.features import Feature, compute, resolve


def plain(encoder, signal):
    inputs = WhisperFeatureExtractor()(signal, sampling_rate=RATE, return_tensors="pt")
    with torch.inference_mode():
        return encoder(inputs.input_features).last_hidden_state


def cpu_s(encode, signal):
    began = time.process_time()
    encode(signal)
    return time.process_time() - began


def main(count="6", *names):
    count = int(count)
    torch.set_num_threads(1)
    disable_progress_bar()
    files = sorted(EMODB.parent.glob("wav/*"), key=lambda file: soundfile.info(file).frames)
    middles = ((np.arange(count) + 0.5) * len(files) / count).astype(int)
    signals = [soundfile.read(files[middle], dtype="float32")[0] for middle in middles]
    seconds = sum(map(len, signals)) / RATE

    table(
        f"{count} clips, {seconds:.0f} s",
        *("Precision", "transformers (CPU s)", "Paravox (CPU s)"),
        *("Times as fast", "Times real time", "Largest error"),
    )
    for name in names or ("whisper-tiny", "whisper-base", "whisper-small"):
        features = [resolve(Feature(f"{name}:units{suffix}")) for suffix in ("", ":int8")]
        repository, _, revision = features[0].name.removesuffix(":units").partition("@")
        model = WhisperModel.from_pretrained(repository, revision=revision, dtype=torch.float32)
        ours = [partial(compute, rate=RATE, features=[feature]) for feature in features]
        rivals = partial(plain, model.encoder), *ours
        times = [[cpu_s(rival, signal) for rival in rivals] for signal in signals[:1] + signals]
        theirs, *own = np.sum(times[1:], axis=0)
        exact, rounded = (np.vstack([encode(signal)[0] for signal in signals]) for encode in ours)
        error = np.max(np.linalg.norm(rounded - exact, axis=1) / np.linalg.norm(exact, axis=1))
        for precision, taken, off in zip(
            ("float32", "int8"), own, ("", f"{error:.1%}"), strict=True
        ):
            row(
                f"`{name}`",
                precision,
                *(f"{x:.2f}" for x in (theirs, taken)),
                *(f"{x / taken:.0f}" for x in (theirs, seconds)),
                off,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
