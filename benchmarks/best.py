"""What `best` costs on EmoDB, as whole processes: one core and two, a prediction and the export.

python -m benchmarks.best
"""

import tempfile
from pathlib import Path

from benchmarks.common import EMODB, paravox, row, table


def main():
    clip = next(EMODB.parent.glob("wav/*"))
    emotion = EMODB, "--label", "emotion", "--quiet"
    best, whisper = ((*emotion, "--systems", name) for name in ("best", "whisper-robust"))
    table("Run", "Wall (s)", "CPU (s)", "Peak (MB)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, member = folder / "best.paravox", folder / "member.paravox"
        # Training downloads, compiles and prepares what later runs find ready.
        paravox("train", *best, "--cache", folder / "cache", "-o", model)
        paravox("train", *whisper, "--cache", folder / "cache", "-o", member)
        runs = {
            f"`evaluate`, no features cached, `--jobs {jobs}`": (
                *("evaluate", *best, "--jobs", jobs),
                *("--cache", folder / f"cache{jobs}", "-o", folder / "results"),
            )
            for jobs in (1, 2)
        }
        runs["`predict`, one new clip"] = "predict", model, clip, "--no-cache"
        runs["`export` of its Whisper member"] = "export", member, "-o", folder / "member.onnx"
        for title, arguments in runs.items():
            cost = paravox(*arguments)
            row(title, f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    main()
