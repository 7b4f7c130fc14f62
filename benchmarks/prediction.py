"""`predict` as a user meets it: how soon it answers, its memory, and how often it warns.

    python -m benchmarks.prediction [speed] [memory] [warnings] [--hours N] [--music FOLDER]

The model is `standard`, trained on EmoDB.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import CORPORA, EMODB, paravox, row, table
from benchmarks.extraction import recording

CLIP_S = 3
FOLDS = 10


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


def warnings(folder, model, options):
    import numpy as np

    from paravox.corpus import load_corpus
    from paravox.corpus.splits import speaker_groups
    from paravox.features import extract_inputs, inspect_clips
    from paravox.inference.input_checks import FEATURES, InputChecks, WarningCode
    from paravox.runtime import Runtime

    def measured(clips):
        stats = inspect_clips(clips, Runtime())
        usable = [n for n, profile in enumerate(stats) if not isinstance(profile, str)]
        rows = extract_inputs([clips[n] for n in usable], [FEATURES], Runtime())[FEATURES].matrix()
        return np.array(stats, object)[usable], rows[:, None]

    def said(checks, stats, rows):
        return list(map(checks.warnings, stats, rows))

    names = ("emodb", "ravdess", "donateacry")
    clips = {name: load_corpus(CORPORA / name / "labels.csv").clips for name in names}
    sounds = {name: measured(own) for name, own in (clips | _strangers(folder, options)).items()}
    table(
        "Trained on",
        "Held-out speakers: any warning",
        *(f"{n} ({len(s[0])}): far" for n, s in sounds.items()),
    )
    for name in names:
        (stats, rows), groups, held = sounds[name], speaker_groups(clips[name]), []
        for out in (groups % FOLDS == fold for fold in range(FOLDS)):
            checks = InputChecks.fit(rows[~out, 0], stats[~out], groups[~out])
            held += said(checks, stats[out], rows[out])
        checks = InputChecks.fit(rows[:, 0], stats, groups)
        far = {
            other: np.mean([WarningCode.FAR in w for w in said(checks, *s)])
            for other, s in sounds.items()
        }
        shares = ("" if other == name else f"{100 * share:.0f} %" for other, share in far.items())
        row(name, f"{100 * np.mean([bool(warning) for warning in held]):.1f} %", *shares)


def _strangers(folder, options):
    """Return synthetic noise from white to brown, and the start of each piece of music."""
    import numpy as np
    import soundfile

    from paravox.audio import RATE, Recording
    from paravox.corpus import Clip, read_inputs

    chance, noise, music = np.random.default_rng(0), [], []
    hz = np.fft.rfftfreq(CLIP_S * RATE, 1 / RATE).clip(20)
    for number in range(60):
        white = np.fft.rfft(chance.normal(size=CLIP_S * RATE))
        signal = np.fft.irfft(white / hz ** chance.random())
        path = folder / f"noise{number}.wav"
        soundfile.write(path, signal / signal.std() * 10 ** chance.uniform(-2.5, -1), RATE)
        noise.append(Clip(path.name, path))
    for piece in read_inputs([options.music]).clips if options.music else ():
        starts = range(0, int(min(Recording.of(piece).seconds(), 60)) - CLIP_S, CLIP_S)
        music += [Clip(piece.file, piece.path, start, start + CLIP_S) for start in starts]
    return {"noise": noise} | ({"music": music} if music else {})


def main():
    # Memory comes first: a child's peak counts what its parent had loaded.
    parts = {part.__name__: part for part in (memory, speed, warnings)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--hours", type=float, default=1.0, help="of the longer timeline")
    parser.add_argument("--music", help="a folder of music, on which the warning should fire")
    options = parser.parse_args()
    if strange := set(options.parts) - parts.keys():
        parser.error(f"there is no part {strange.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "emotion.paravox"
        if options.parts != ["warnings"]:
            paravox("train", EMODB, "--label", "emotion", "--quiet", "-o", model)
        for name, part in parts.items():
            if name in (options.parts or parts):
                part(folder, model, options)


if __name__ == "__main__":
    main()
