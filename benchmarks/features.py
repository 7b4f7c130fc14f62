"""The acoustic sets beside openSMILE: speed on one core, and agreement.

python -m benchmarks.features [speed | agreement]
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soxr

import paravox
from benchmarks import agreement
from benchmarks.agreement import CORPORA, FEATURES, Agreement, reference, sample_clips
from paravox.features.feature import Feature

DATA = Path(os.environ.get("PARAVOX_DATA", Path(__file__).parents[2] / "shared"))
RATES = (8000, 16000, 44100)
TIMED_CLIPS = 12
COMPARED_CLIPS = 30  # Of each corpus.
RUNS = 3
FORMANT_GROUPS = {
    "free of formants": agreement.FREE_OF_FORMANTS,
    "levels at a formant": agreement.FORMANT_LEVELS,
    "formant frequencies, bandwidths": agreement.FORMANTS,
}
GROUPS = {
    Feature("compare", "frames"): {"all": agreement.ALL},
    Feature("compare", "deltas"): {"all": agreement.ALL},
    Feature("compare"): {"all": agreement.ALL, "without LPC": agreement.NOT_LPC},
    Feature("egemaps", "frames"): FORMANT_GROUPS,
    Feature("egemaps"): FORMANT_GROUPS,
    Feature("voc", "frames"): {"all": agreement.ALL},
}


def cpu_s(extract: Callable[[np.ndarray], object], signals: Sequence[np.ndarray]) -> float:
    start = time.process_time()
    for signal in signals:
        extract(signal)
    return time.process_time() - start


def race(feature: Feature, signals: Sequence[np.ndarray], rate: int) -> str:
    """Return the cells of one race: each program's µs per 10 ms of audio, and their ratio."""
    ours = partial(
        paravox.extract,
        sampling_rate=rate,
        features=feature.name,
        level=feature.level,
        sample_rate="native",
    )
    theirs = partial(reference, rate=rate, feature=feature)
    ours(signals[0]), theirs(signals[0][:rate])
    # openSMILE's one run is some ten times as long as these, and so is steadier.
    our_s = float(np.median([cpu_s(ours, signals) for _ in range(RUNS)]))
    their_s = cpu_s(theirs, signals)
    per_frame = 1e6 / (100 * sum(map(len, signals)) / rate)
    return f"{our_s * per_frame:.1f} | {their_s * per_frame:.0f} | **{their_s / our_s:.1f}**"


def print_speed() -> None:
    speech = [signal for signal, _ in sample_clips(DATA, "emodb", 3 * TIMED_CLIPS)]
    print(f"CPU time in µs per 10 ms of audio: {TIMED_CLIPS} clips of EmoDB, and a minute of it.\n")
    print("| Set | Level | kHz | Clips | openSMILE | Ratio | One minute | openSMILE | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for feature in FEATURES:
        for rate in RATES:
            clips = [0.9 * soxr.resample(signal, 16000, rate) for signal in speech]
            minute = np.concatenate(clips)[: 60 * rate]
            cells = " | ".join(race(feature, signals, rate) for signals in (clips[::3], [minute]))
            print(f"| {feature.name} | {feature.level} | {rate / 1000:g} | {cells} |", flush=True)


def print_agreement() -> None:
    signals = [clip for corpus in CORPORA for clip in sample_clips(DATA, corpus, COMPARED_CLIPS)]
    print(
        f"Cells near openSMILE's, in σ of the column, on {len(signals)} clips of three corpora.\n"
    )
    print("| Set | Level | Columns | Within 0.001 σ | Within 0.01 σ | Within 0.1 σ | Lowest r |")
    print("|---|---|---|--:|--:|--:|--:|")
    for feature, groups in GROUPS.items():
        whole = Agreement.on(signals, feature)
        for name, pattern in groups.items():
            part = whole.only(pattern)
            shares = " | ".join(f"{part.within(sigmas).mean():.2%}" for sigmas in (1e-3, 1e-2, 0.1))
            print(
                f"| {feature.name} | {feature.level} | {name} ({len(part.columns)}) | {shares} "
                f"| {part.correlations().min():.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    parts = {"speed": print_speed, "agreement": print_agreement}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
