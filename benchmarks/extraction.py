"""`extract` as a user meets it: start-up, two cores against one, peak memory, and the cache.

    python -m benchmarks.extraction [start] [cores] [memory] [cache] [spectrograms] [--hours N]

Commands run as whole processes. Long recordings are EmoDB's clips end to end, over and over.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
import timeit
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from benchmarks.common import ALL_THREE, EMODB, paravox, row, table


def extraction(inputs, options, output):
    cost = paravox("extract", *inputs, *options.split(), "--quiet", "-o", output)
    output.unlink()
    return cost


@cache
def recording(folder, hours):
    import soundfile

    path, wanted = folder / f"{hours}.wav", int(hours * 3600 * 16000)
    clips = cycle(
        soundfile.read(clip, dtype="int16")[0] for clip in sorted(EMODB.parent.glob("wav/*"))
    )
    with soundfile.SoundFile(path, "w", 16000, 1, "PCM_16") as file:
        while file.frames < wanted:
            file.write(next(clips)[: wanted - file.frames])
    return path


def start(folder, hours):
    clip = min(EMODB.parent.glob("wav/*"))
    table("Whole process, median of 3", "Wall (s)", "CPU (s)")
    for name, arguments in {
        "`--help`": ["--help"],
        "One clip, `compare`": [clip, "--no-cache"],
        "One clip, `egemaps`": [clip, "--no-cache", "--features", "egemaps"],
        "One clip, `compare`, to Parquet": [clip, "--no-cache", "-o", folder / "one.parquet"],
        "One clip, `compare`, cached": [clip, "--cache", folder / "cache"],
    }.items():
        costs = [paravox("extract", *arguments) for _ in range(4)][1:]  # The first may compile.
        wall_s, cpu_s, _ = map(statistics.median, zip(*costs, strict=True))
        row(name, f"{wall_s:.2f}", f"{cpu_s:.2f}")


def cores(folder, hours):
    table("Wall time, start-up included", "One core (s)", "Two cores (s)", "Ratio")
    for name, (inputs, options) in {
        "Three corpora twice (7.2 h), functionals to CSV": (ALL_THREE * 2, ""),
        f"One file of {hours:g} h, 2 s windows to CSV": ([recording(folder, hours)], "--window 2"),
        "The same file, frames to CSV": ([recording(folder, hours)], "--level frames"),
        "The same file, frames to Parquet": ([recording(folder, hours)], "--level frames"),
        "One file of 1 h, functionals to CSV": ([recording(folder, 1)], ""),
    }.items():
        output = folder / f"out.{name.split()[-1].lower()}"
        one, two = (
            extraction(inputs, f"{options} --no-cache --jobs {jobs}", output).wall_s
            for jobs in (1, 2)
        )
        row(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")


def memory(folder, hours):
    table("Peak memory (MB), two cores", "1 h", f"{hours:g} h")
    for name, options, output, lengths in [
        ("`compare` functionals of the whole", "", "out.csv", [1]),
        ("`compare` frames to Parquet", "--level frames", "out.parquet", [1, hours]),
        ("`compare` 10 s windows to NPZ", "--window 10", "out.npz", [1, hours]),
    ]:
        options += " --no-cache --jobs 2"
        costs = [
            extraction([recording(folder, length)], options, folder / output) for length in lengths
        ]
        row(name, *[*(f"{cost.peak_mb:.0f}" for cost in costs), ""][:2])


def caching(folder, hours):
    table("EmoDB to NPZ, CPU s on one core", "No cache", "Filling it", "From it")
    for options in ("--features compare", "--features compare --level frames", "--features mel"):
        shutil.rmtree(folder / "cache", ignore_errors=True)
        states = "--no-cache", f"--cache {folder}/cache", f"--cache {folder}/cache"
        costs = [
            extraction([EMODB], f"{options} {state} --jobs 1", folder / "out.npz")
            for state in states
        ]
        row(f"`{options}`", *(f"{cost.cpu_s:.2f}" for cost in costs))


def spectrograms(folder, hours):
    import soundfile
    import soxr

    from paravox import extract

    minute = soundfile.read(recording(folder, 1 / 60), dtype="float32")[0]
    table("One minute in memory, times real time on one core", "8 kHz", "16 kHz", "44.1 kHz")
    for name in ("lin", "mel"):
        speeds = []
        for rate in (8000, 16000, 44100):
            signal = soxr.resample(minute, 16000, rate)
            call = partial(extract, signal, rate, features=name, sample_rate="native")
            speeds.append(60 / min(timeit.repeat(call, timer=time.process_time, number=1)))
        row(f"`{name}`", *(f"{speed:.0f}" for speed in speeds))


# The last runs in this process, whose memory would count towards the peak of any later command.
PARTS = {
    "start": start,
    "cores": cores,
    "memory": memory,
    "cache": caching,
    "spectrograms": spectrograms,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--hours", type=float, default=3, help="of the long recording")
    asked = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        for part in asked.parts:
            PARTS[part](Path(folder), asked.hours)
