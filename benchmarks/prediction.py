"""`predict` as a user meets it: how soon it answers, and its memory.

    python -m benchmarks.prediction [speed] [memory] [--hours N]

The model is `standard`, trained on EmoDB.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import EMODB, paravox, row, table
from benchmarks.extraction import recording

CLIP_S = 3


def speed(folder, model, options):
    clip = recording(folder, CLIP_S / 3600)
    table("A 3 s clip, median", "Wall", "CPU")
    costs = [paravox("predict", model, clip) for _ in range(4)][1:]
    wall_s, cpu_s, _ = map(statistics.median, zip(*costs, strict=True))
    row("The whole command", f"{wall_s:.2f} s", f"{cpu_s:.2f} s")

    import soundfile

    from paravox import load_model

    loaded = load_model(model)
    for name, source in {"a signal": soundfile.read(clip), "a file": (clip,)}.items():
        times = []
        for _ in range(100):
            wall, cpu = time.perf_counter(), time.process_time()
            loaded.predict(*source)
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        medians = map(statistics.median, zip(*times, strict=True))
        row(f"A warm model, from {name}", *(f"{1000 * s:.1f} ms" for s in medians))


def memory(folder, model, options):
    table("Timeline, 3 s windows", "Hours", "Wall (s)", "CPU (s)", "Peak memory (MB)")
    for suffix in (".csv", ".TextGrid", ".png"):
        for hours in (options.hours / 10, options.hours):
            output = folder / f"timeline{suffix}"
            cost = paravox(
                "predict", model, recording(folder, hours), "--window", 3, "--quiet", "-o", output
            )
            row(
                suffix,
                f"{hours:g}",
                f"{cost.wall_s:.1f}",
                f"{cost.cpu_s:.1f}",
                f"{cost.peak_mb:.0f}",
            )


def main():
    # Memory comes first: a child's peak counts what its parent had loaded.
    parts = {part.__name__: part for part in (memory, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--hours", type=float, default=1.0, help="of the longer timeline")
    options = parser.parse_args()
    if strange := set(options.parts) - parts.keys():
        parser.error(f"there is no part {strange.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "emotion.paravox"
        paravox("train", EMODB, "--label", "emotion", "--quiet", "-o", model)
        for name, part in parts.items():
            if name in (options.parts or parts):
                part(folder, model, options)


if __name__ == "__main__":
    main()
