"""The pitch of `voice`, with no range given, beside Praat's and SwiftF0's.

python -m benchmarks.pitch
"""

import numpy as np
import soundfile
import soxr
import swift_f0
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

import paravox
from benchmarks.common import CORPORA, row, table
from tests.features.voice import praat
from tests.features.voice.synthesis import pulse_train, with_noise

RATE = 16000
SWIFT = swift_f0.SwiftF0(threads=1)
# A name; the clips, and which of them to take; Praat's ceiling.
REAL = {
    "Cries, `esc`": ("esc/crying_baby/*.ogg", 1, 2000),
    "Cries, `donateacry`": ("donateacry/hungry/*.flac", 16, 2000),
    "Vowels, `als`": ("als/*/*.flac", 5, 600),
    "Acted speech, `emodb`": ("emodb/wav/*.flac", 11, 600),
    "Acted speech, `ravdess`": ("ravdess/*/*.flac", 41, 600),
    "Acted speech, `emotiontts`": ("emotiontts/**/*.flac", 13, 600),
    "Words, `emospeech`": ("emospeech/*/*.flac", 11, 600),
    "Meetings, `ami`": ("ami/*.flac", 5, 600),
}
# A name; the real clips that it is made from; the median pitch to plant, or None for their own.
RESYNTHESISED = {
    "Speech": ("Acted speech, `emodb`", None),
    "Speech at 65 Hz": ("Acted speech, `ravdess`", 65),
    "Cries": ("Cries, `esc`", None),
    "Cries at 1200 Hz": ("Cries, `esc`", 1200),
}
SNRS_DB = (40, 10)


def clips(name):
    pattern, every, _ = REAL[name]
    for path in sorted(CORPORA.glob(pattern))[::every]:
        signal, rate = soundfile.read(path, dtype="float32", always_2d=True)
        yield signal.mean(axis=1), rate


def ours(signal, rate):
    frames = paravox.extract(signal, rate, features="voice", level="frames").reset_index()
    return ((frames.start + frames.end) / 2).to_numpy(), frames.f0_hz.to_numpy()


def swift(signal, rate):
    found = SWIFT.detect(signal, rate)
    return found.timestamps, np.where(found.confidence >= 0.5, found.pitch_hz, np.nan)


def at(times, track):
    """Return a track's nearest values."""
    return track[1][np.rint(np.interp(times, track[0], np.arange(len(track[0])))).astype(int)]


def wrong(f0, reference):
    return (np.isnan(f0) != np.isnan(reference)) | (np.abs(f0 / reference - 1) > 0.2)


def resynthesise(signal, rate, median_hz, seed):
    """Return pulses, or noise where unvoiced, under the clip's envelope; and the pitch planted."""
    signal, rng = soxr.resample(signal, rate, RATE).astype(float), np.random.default_rng(seed)
    times, f0 = swift(signal, RATE)
    # The envelope is blurred, so that it does not ring at the harmonics of the clip's own pitch.
    blur = np.exp(-0.5 * (np.pi * np.nanmedian(f0) / RATE * np.arange(17)) ** 2)
    f0 *= median_hz / np.nanmedian(f0) if median_hz else 1
    f0[(f0 < 50) | (f0 > 2000)] = np.nan
    clock, voiced = np.arange(len(signal)) / RATE, np.isfinite(f0)
    contour, is_on = np.interp(clock, times[voiced], f0[voiced]), at(clock, (times, voiced))
    cycles = np.cumsum(contour) / RATE
    pulses = np.interp(np.cumsum(rng.normal(1, 0.005, int(cycles[-1]) - 1)), cycles, clock)
    train = pulse_train(pulses, rng.normal(1, 0.05, len(pulses)), len(signal), RATE)
    train = (train - contour / RATE) * np.sqrt(RATE / contour)
    source = is_on * train + np.where(is_on, 0.1, 1) * rng.normal(size=len(signal))

    result, hop = np.zeros(len(signal)), RATE // 200
    window = np.hanning(5 * hop)
    for start in range(0, len(signal) - len(window), hop):
        span = slice(start, start + len(window))
        frame = signal[span] * window
        r = np.correlate(np.pad(frame, (0, 16)), frame) * blur + 1e-9 * np.eye(17)[0]
        made = lfilter([1], [1, *-solve_toeplitz(r[:-1], r[1:])], source[span])
        made *= window**4
        result[span] += made * np.sqrt(np.sum((frame * window**3) ** 2) / np.sum(made**2))
    return 0.5 * result / np.abs(result).max(), (times, f0)


def planted():
    table("Resynthesised", "SNR", "Paravox", "Praat, 50 to 2000 Hz", "SwiftF0")
    trackers = ours, lambda x, rate: praat.pitch_track(praat.sound(x, rate), 50, 2000), swift
    for name, (source, median_hz) in RESYNTHESISED.items():
        made = [resynthesise(*clip, median_hz, seed) for seed, clip in enumerate(clips(source))]
        for snr_db in SNRS_DB:
            errors = [
                [
                    wrong(at(times, track(with_noise(x, snr_db), RATE)), f0)
                    for x, (times, f0) in made
                ]
                for track in trackers
            ]
            row(name, f"{snr_db} dB", *(f"{np.concatenate(e).mean():.1%}" for e in errors))


def real():
    table(
        "Real", "Frames where the two agree", "Wrong there", "Voiced there: missed", "off by 20 %"
    )
    for name, (_, _, ceiling) in REAL.items():
        tracks = []
        for signal, rate in clips(name):
            times, f0 = praat.pitch_track(praat.sound(signal, rate), 75, ceiling)
            tracks.append([f0, at(times, swift(signal, rate)), at(times, ours(signal, rate))])
        reference, second, f0 = np.concatenate(tracks, axis=1)
        agreed = ~wrong(second, reference)
        voiced = agreed & np.isfinite(reference)
        shares = agreed, wrong(f0, reference)[agreed], np.isnan(f0[voiced])
        off = np.abs(f0 / reference - 1)[voiced] > 0.2
        row(name, *(f"{share.mean():.1%}" for share in (*shares, off)))


if __name__ == "__main__":
    real()
    planted()
