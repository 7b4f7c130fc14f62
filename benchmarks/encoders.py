"""Whisper's encoder in Paravox against the plain call in transformers, on EmoDB's clips.

    python -m benchmarks.encoders [CLIPS]

Both start from the samples, run on one thread and are timed clip by clip in turn, after loading
and one warm-up. The clips are spread evenly over the corpus's range of lengths.
"""

import sys
import time
from functools import partial

import numpy as np
import soundfile
import torch
from transformers import WhisperFeatureExtractor, WhisperModel
from transformers.utils.logging import disable_progress_bar

from benchmarks.extraction import EMODB, row, table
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


def main(count=6):
    torch.set_num_threads(1)
    disable_progress_bar()
    files = sorted(EMODB.parent.glob("wav/*"), key=lambda file: soundfile.info(file).frames)
    middles = ((np.arange(count) + 0.5) * len(files) / count).astype(int)
    signals = [soundfile.read(files[middle], dtype="float32")[0] for middle in middles]
    seconds = sum(map(len, signals)) / RATE

    table(
        f"{count} clips, {seconds:.0f} s",
        *("transformers (CPU s)", "Paravox (CPU s)", "Times as fast", "Times real time"),
    )
    for name in ("whisper-tiny", "whisper-base", "whisper-small"):
        feature = resolve(Feature(name))
        repository, _, revision = feature.name.partition("@")
        model = WhisperModel.from_pretrained(repository, revision=revision, dtype=torch.float32)
        rivals = partial(plain, model.encoder), partial(compute, rate=RATE, features=[feature])
        times = [[cpu_s(rival, signal) for rival in rivals] for signal in signals[:1] + signals]
        theirs, ours = np.sum(times[1:], axis=0)
        row(
            f"`{name}`",
            *(f"{x:.2f}" for x in (theirs, ours)),
            *(f"{x / ours:.0f}" for x in (theirs, seconds)),
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
