"""The search for duplicates: what it finds, what it wrongly finds, and what it costs.

python -m benchmarks.duplicates [planted] [false] [cost]
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import pandas as pd
import soundfile
import soxr

from benchmarks.common import CORPORA, EMODB, paravox, row, table
from paravox.audio import RATE, Recording
from paravox.corpus import Clip
from paravox.evaluation.duplicates import find_duplicates
from paravox.features import AudioStats, inspect_clips
from paravox.features.fingerprint import fingerprint
from paravox.runtime import Runtime

PLANTED_IN = ["emodb", "ravdess", "emospeech", "als", "donateacry", "ami"]
PLANTED = 30  # Of each kind in each corpus.
# The suffix, the encoder, the sample rate and the bit rate.
KINDS = {
    "WAV": ("wav", "pcm_s16le", 16000, 0),
    "WAV, 8 kHz µ-law": ("wav", "pcm_mulaw", 8000, 0),
    "MP3, 64 kbit/s at 44.1 kHz": ("mp3", "libmp3lame", 44100, 64000),
    "MP3, 16 kbit/s": ("mp3", "libmp3lame", 16000, 16000),
    "MP3, 8 kbit/s at 8 kHz": ("mp3", "libmp3lame", 8000, 8000),
    "Ogg Vorbis, lowest quality": ("ogg", None, 16000, 0),
    "AAC, 24 kbit/s": ("m4a", "aac", 22050, 24000),
    "Opus, 16 kbit/s": ("opus", "libopus", 48000, 16000),
    "Opus, 8 kbit/s": ("opus", "libopus", 16000, 8000),
}


def clips_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".flac", ".ogg", ".wav"))
    return [Clip(str(path.relative_to(folder)), path) for path in paths]


def inspected(clips):
    found = zip(clips, inspect_clips(clips, Runtime()), strict=True)
    return [*zip(*((clip, own) for clip, own in found if isinstance(own, AudioStats)), strict=True)]


def plant(clip, path, codec, rate, bit_rate, rng):
    """Cut up to a tenth from each end, put up to 0.3 s of silence first, rescale and encode."""
    samples = Recording.of(clip).read().samples
    first, last = rng.integers(len(samples) // 10, size=2)
    samples = np.pad(samples[first : len(samples) - last], (rng.integers(0.3 * RATE), 0))
    samples = soxr.resample(samples * rng.uniform(0.3, 1), RATE, rate)
    if codec is None:
        soundfile.write(path, samples, rate, compression_level=1)
    else:
        with av.open(path, "w") as container:
            stream = container.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    return Clip(path.name, path)


def planted(folder):
    rng, found = np.random.default_rng(0), {kind: [] for kind in KINDS}
    for name in PLANTED_IN:
        clips, stats = inspected(clips_in(CORPORA / name))
        for kind, (suffix, *encoding) in KINDS.items():
            rows = {f"{n}.{suffix}": n for n in rng.permutation(len(clips))[:PLANTED]}
            made = [plant(clips[n], folder / file, *encoding, rng) for file, n in rows.items()]
            made, made_stats = inspected(made)
            first = find_duplicates(clips + made, stats + made_stats)
            hits = first[len(clips) :] == first[[rows[clip.file] for clip in made]]
            found[kind].append(f"{hits.sum()} of {len(hits)}")
    table("Trimmed, padded, rescaled and saved as", *PLANTED_IN)
    for kind, cells in found.items():
        row(kind, *cells)


def false(_):
    clips, stats = inspected(clips_in(CORPORA))
    table(f"Duplicates among all {len(clips):,} clips", "Same samples")
    for own, first in enumerate(find_duplicates(clips, stats)):
        if own != first:
            row(
                f"{clips[first].file} = {clips[own].file}", stats[first].digest == stats[own].digest
            )


def cost(folder):
    """Ten times EmoDB is EmoDB at ten speeds, which are other recordings to the search."""
    labels = pd.read_csv(EMODB)
    faster = []
    for step in range(10):
        for clip in labels.itertuples():
            path = folder / f"{step}-{Path(clip.file).stem}.flac"
            samples = soundfile.read(EMODB.parent / clip.file)[0]
            soundfile.write(path, soxr.resample(samples, RATE, RATE * 1.03 ** (step - 4.5)), RATE)
            faster.append((path, clip.speaker, clip.emotion))
    pd.DataFrame(faster, columns=["file", "speaker", "emotion"]).to_csv(folder / "labels.csv")

    table("Clips", "Fingerprints, CPU s", "Search, CPU s", "Cold evaluate, CPU s", "Share")
    for corpus in (EMODB, folder / "labels.csv"):
        clips, stats = inspected(clips_in(corpus.parent))
        making = 0.0
        for clip in clips:
            audio, began = Recording.of(clip).read(), time.process_time()
            fingerprint(audio)
            making += time.process_time() - began
        began = time.process_time()
        find_duplicates(clips, stats)
        search = time.process_time() - began
        with tempfile.TemporaryDirectory() as cold:
            arguments = [corpus, "--label", "emotion", "-o", Path(cold, "results")]
            arguments += ["--set", "all.copies=0"]  # Augmentation would flatter the share.
            whole = paravox("evaluate", *arguments, PARAVOX_CACHE=Path(cold, "cache")).cpu_s
        share = f"{(making + search) / whole:.1%}"
        row(f"{len(clips):,}", f"{making:.2f}", f"{search:.2f}", f"{whole:.1f}", share)


if __name__ == "__main__":
    for part in (planted, false, cost):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
