"""The acoustic sets beside openSMILE: speed on one core, and agreement.

python -m benchmarks.features [speed] [threads] [agreement]
"""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import soxr

import paravox
from benchmarks import agreement
from benchmarks.agreement import CORPUS_NAMES, FEATURES, Agreement, reference, sample_clips
from benchmarks.common import CORPORA, row, table
from paravox.features.acoustic import Acoustic
from paravox.features.base import Feature

RATES = (8000, 16000, 44100)
TIMED_CLIPS = 12
COMPARED_CLIPS = 30  # Of each corpus.
RUNS = 3
MARGINS = (0.001, 0.01, 0.1)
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


def race(feature: Feature, signals: Sequence[np.ndarray], rate: int) -> list[str]:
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
    return [f"{our_s * per_frame:.1f}", f"{their_s * per_frame:.0f}", f"**{their_s / our_s:.1f}**"]


def emodb(count: int) -> list[np.ndarray]:
    return [signal for signal, _ in sample_clips(CORPORA / "emodb", count)]


def print_speed() -> None:
    speech = emodb(3 * TIMED_CLIPS)
    print(f"\nCPU time in µs per 10 ms of audio: {TIMED_CLIPS} clips of EmoDB, and a minute of it.")
    table("Set", "Level", "kHz", "Clips", "openSMILE", "Ratio", "One minute", "openSMILE", "Ratio")
    for feature in FEATURES:
        for rate in RATES:
            # Turned down, because openSMILE wraps round what resampling lifts above full scale.
            clips = [0.9 * soxr.resample(signal, 16000, rate) for signal in speech]
            minute = np.concatenate(clips)[: 60 * rate]
            cells = race(feature, clips[::3], rate) + race(feature, [minute], rate)
            row(feature.name, feature.level, f"{rate / 1000:g}", *cells)


def print_threads() -> None:
    clips = emodb(250)

    def wall_s(name: str, threads: int) -> float:
        compute = partial(Acoustic.compute, rate=16000, features=[Feature(name)])
        with ThreadPoolExecutor(threads) as pool:
            start = time.perf_counter()
            list(pool.map(compute, clips))
            return time.perf_counter() - start

    table(f"Functionals of {len(clips)} clips in memory", "One thread, s", "Two, s", "Ratio")
    for name in ("compare", "egemaps"):
        one, two = (min(wall_s(name, threads) for _ in range(RUNS)) for threads in (1, 2))
        row(name, f"{one:.2f}", f"{two:.2f}", f"**{one / two:.2f}**")


def print_agreement() -> None:
    corpora = [sample_clips(CORPORA / name, COMPARED_CLIPS) for name in CORPUS_NAMES]
    signals = [clip for clips in corpora for clip in clips]
    print(f"\nCells near openSMILE's, in σ of their column, on {len(signals)} clips of 3 corpora.")
    table("Set", "Level", "Columns", *(f"Within {sigmas} σ" for sigmas in MARGINS), "Lowest r")
    for feature, groups in GROUPS.items():
        whole = Agreement.on(signals, feature)
        for name, pattern in groups.items():
            part = whole.only(pattern)
            shares = [f"{part.within(sigmas).mean():.2%}" for sigmas in MARGINS]
            lowest_r = f"{part.correlations().min():.4f}"
            row(feature.name, feature.level, f"{name} ({len(part.columns)})", *shares, lowest_r)


if __name__ == "__main__":
    parts = {"speed": print_speed, "threads": print_threads, "agreement": print_agreement}
    for part in sys.argv[1:] or parts:
        parts[part]()
