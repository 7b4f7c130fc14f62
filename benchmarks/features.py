"""The acoustic sets beside openSMILE: speed on one core, and agreement.

python -m benchmarks.features [clips] [minute] [threads] [agreement]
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
from paravox.audio import RATE
from paravox.features.acoustic import Acoustic
from paravox.features.base import Feature

Signals = Sequence[np.ndarray]

RATES = (8000, 16000, 44100, 48000)
TIMED_CLIPS = 12
COMPARED_CLIPS = 30  # Of each corpus.
ROUNDS, RUNS = 2, 4  # In each round, openSMILE runs once and Paravox RUNS times.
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


def least_s(extract: Callable[[np.ndarray], object], signals: Signals, runs: int) -> np.ndarray:
    """Return each signal's least CPU time in so many passes over all of them."""
    seconds = np.empty((runs, len(signals)))
    for run, place in np.ndindex(seconds.shape):
        start = time.process_time()
        extract(signals[place])
        seconds[run, place] = time.process_time() - start
    return seconds.min(axis=0)


def race(feature: Feature, signals: Signals, rate: int, analysed_at: Sequence[str]) -> np.ndarray:
    """Return the µs per 10 ms of audio of openSMILE, then of Paravox with each `sample_rate`."""
    ours = partial(paravox.extract, sampling_rate=rate, features=feature.name, level=feature.level)
    programs = [(partial(reference, rate=rate, feature=feature), 1)]
    programs += [(partial(ours, sample_rate=asked), RUNS) for asked in analysed_at]
    for extract, _ in programs:
        extract(signals[0][:rate])
    # They take turns, so that a busy spell of the machine meets all of them.
    rounds = [[least_s(one, signals, runs) for one, runs in programs] for _ in range(ROUNDS)]
    return np.min(rounds, axis=0).sum(axis=1) * 1e6 / (100 * sum(map(len, signals)) / rate)


def emodb(count: int) -> list[np.ndarray]:
    return [signal for signal, _ in sample_clips(CORPORA / "emodb", count)]


def speech_at(rate: int) -> list[np.ndarray]:
    # Turned down, because openSMILE wraps round what resampling lifts above full scale.
    return [0.8 * soxr.resample(signal, 16000, rate) for signal in emodb(3 * TIMED_CLIPS)]


def print_clips() -> None:
    clips, others = {rate: speech_at(rate)[::3] for rate in RATES}, sorted({*RATES} - {RATE})
    print(f"\nTimes as fast as openSMILE at the clips' own rate, on {TIMED_CLIPS} clips of EmoDB.")
    native, default = [f"{r / 1000:g} kHz" for r in RATES], [f"{r / 1000:g} to 16" for r in others]
    table("Set", "Level", *native, *default, "µs per 10 ms at 16 kHz")
    for feature in FEATURES:
        times = {rate: race(feature, clips[rate], rate, ["native", str(RATE)]) for rate in RATES}
        ratios = [times[rate][0] / times[rate][1] for rate in RATES]
        ratios += [times[rate][0] / times[rate][2] for rate in others]
        row(feature.name, feature.level, *(f"{cell:.1f}" for cell in [*ratios, times[RATE][1]]))


def print_minute() -> None:
    minutes = {rate: np.concatenate(speech_at(rate))[: 60 * rate] for rate in RATES}
    print("\nTimes as fast as openSMILE on one minute of EmoDB, at its own rate.")
    table("Set", "Level", *(f"{rate / 1000:g} kHz" for rate in RATES))
    for feature in FEATURES:
        times = [race(feature, [minutes[rate]], rate, ["native"]) for rate in RATES]
        row(feature.name, feature.level, *(f"{theirs / ours:.1f}" for theirs, ours in times))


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
    parts = {
        "clips": print_clips,
        "minute": print_minute,
        "threads": print_threads,
        "agreement": print_agreement,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
