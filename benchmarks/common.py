"""Where the real corpora are, and what a whole process costs."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CORPORA = Path(os.environ.get("PARAVOX_DATA", Path(__file__).parents[2] / "shared")) / "corpora"
EMODB = CORPORA / "emodb/labels.csv"
ALL_THREE = [EMODB, CORPORA / "ravdess/labels.csv", CORPORA / "donateacry/detection.csv"]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def python(*arguments, **environment):
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def paravox(*arguments, **environment):
    return python("-m", "paravox", *arguments, **environment)


def clock(device):
    """Return CPU time, or for a GPU wall time."""
    return time.process_time() if device == "cpu" else time.perf_counter()


def table(*header):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
