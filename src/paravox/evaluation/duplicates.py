"""Which clips are one recording: the same samples, or re-encoded, rescaled, trimmed or padded.

Fingerprints propose a few pairs, without a look at all pairs. The waveforms then decide: a
duplicate follows its original period by period, which no second take does.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paravox.audio import Recording
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import AudioStats
from paravox.features.fingerprint import BITS, RATE

_SORTINGS = 24
_FAR_BITS = BITS // 4  # Landmarks that differ in this many do not match.
_SAME_LAG_MS = 3
_LEAST_VOTES = 0.02  # Per landmark of the clip that has fewer. An exact match is one vote.
_MOST_FAILURES = 2  # Of a clip's proposals, best first. It bounds the audio that is read again.

_EXCERPT_S = 10.0
_WINDOW = np.hanning(256).astype(np.float32)
_BAND = slice(8, 112)  # 125 Hz to 1.75 kHz.
_SMOOTH = np.hanning(9)  # A codec's filters shift the phases of neighbouring bins alike.
_AUDIBLE = 1e-3  # Of the power of the loud frames.
_FEWEST_FRAMES = 5  # A click is like any other click.
LEAST_LIKENESS = 0.5


def find_duplicates(clips: Sequence[Clip], stats: Sequence[AudioStats]) -> np.ndarray:
    """Return for each clip the row of the first clip that is the same recording, or its own."""
    from scipy.cluster.hierarchy import DisjointSet  # Predicting needs no SciPy.

    sets = DisjointSet(range(len(clips)))
    first_with: dict[str, int] = {}
    for row, own in enumerate(stats):
        sets.merge(row, first_with.setdefault(own.digest, row))
    # In order of content, so that the order of a table's rows changes nothing.
    rows = [row for _, row in sorted(first_with.items())]

    failures: Counter[int] = Counter()
    for one, other, lag_s in proposals([stats[row].fingerprint for row in rows]):
        one, other = rows[one], rows[other]
        if (
            clips[one].path == clips[other].path  # Segments of a file stay together anyway.
            or sets.connected(one, other)
            or min(failures[one], failures[other]) >= _MOST_FAILURES
        ):
            continue
        if stats[one].seconds > stats[other].seconds:
            one, other, lag_s = other, one, -lag_s
        # Around the middle of the shorter clip's sound, since many clips may share an opening.
        middle_s = float(np.median(stats[one].fingerprint["ms"])) / 1000
        seconds = min(stats[one].seconds, _EXCERPT_S)
        start = float(np.clip(middle_s - seconds / 2, 0, stats[one].seconds - seconds))
        original = _excerpt(clips[one], stats[one], start, seconds)
        duplicate = _excerpt(clips[other], stats[other], start + lag_s, seconds)
        if likeness(original, duplicate) >= LEAST_LIKENESS:
            sets.merge(one, other)
        else:
            failures.update((one, other))

    first_of: dict[int, int] = {}
    return np.array([first_of.setdefault(sets[row], row) for row in range(len(clips))], np.int64)


def with_originals(clips: Sequence[Clip], originals: np.ndarray) -> Iterator[Clip]:
    """Mark each duplicate with its original's file, by which the folds keep them together."""
    for row, (clip, original) in enumerate(zip(clips, originals.tolist(), strict=True)):
        yield clip if original == row else replace(clip, duplicate_of=clips[original].path)


def proposals(fingerprints: Sequence[np.ndarray]) -> Iterator[tuple[int, int, float]]:
    """Yield pairs that may be duplicates, the likeliest first, and how much later the second is.

    Matching landmarks vote for their pair of clips, and the votes must agree on the lag.
    """
    if len(fingerprints) < 2:
        return
    counts = np.array([len(own) for own in fingerprints])
    owner = np.repeat(np.arange(len(counts)), counts)
    landmarks = np.concatenate(fingerprints)
    words = np.ascontiguousarray(landmarks["bits"]).view(np.uint64)
    left, right = _matches(words, owner)
    pair = owner[left] * len(counts) + owner[right]
    lag_ms = landmarks["ms"][right] - landmarks["ms"][left]
    vote = 1 - _distance(words[left], words[right]) / _FAR_BITS

    order = np.lexsort((lag_ms, pair))
    pair, lag_ms, vote = pair[order], lag_ms[order], vote[order]
    starts = (np.diff(pair, prepend=-1) != 0) | (np.diff(lag_ms, prepend=0) > _SAME_LAG_MS)
    run = np.cumsum(starts) - 1
    votes = np.bincount(run, vote)
    lag_s = np.bincount(run, vote * lag_ms) / votes / 1000
    one, other = np.divmod(pair[starts], len(counts))
    share = votes / np.minimum(counts[one], counts[other])
    for best in np.argsort(-share, kind="stable")[: np.count_nonzero(share >= _LEAST_VOTES)]:
        yield int(one[best]), int(other[best]), float(lag_s[best])


def _matches(words: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the near landmarks of different clips: neighbours, when sorted by some of the bits."""
    rng = np.random.default_rng(0)
    found = []
    for _ in range(_SORTINGS):
        key = words.view(np.uint8).take(rng.permutation(BITS // 8)[:8], axis=1)
        order = np.argsort(key.view(np.uint64)[:, 0])
        in_order = words.take(order, axis=0)
        for step in (1, 2):
            near = np.flatnonzero(_distance(in_order[:-step], in_order[step:]) < _FAR_BITS)
            left, right = np.sort([order[near], order[near + step]], axis=0)
            found.append((left * len(words) + right)[owner[left] != owner[right]])
    return np.divmod(np.unique(np.concatenate(found)), len(words))


def _distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    differing = np.bitwise_count(one ^ other)
    return differing[:, 0] + differing[:, 1]


def _excerpt(clip: Clip, stats: AudioStats, start: float, seconds: float) -> np.ndarray:
    """Return a stretch of a clip, with silence for what lies outside it."""
    excerpt = np.zeros(round(seconds * RATE), np.float32)
    first, last = max(start, 0), min(start + seconds, stats.seconds)
    if last - first > len(_WINDOW) / RATE:
        part = replace(Recording.of(clip), start=clip.start + first, end=clip.start + last)
        room = excerpt[round((first - start) * RATE) :]
        with suppress(InputError):  # Its channels may cancel, though those of the whole do not.
            samples = part.read(RATE).samples[: len(room)]
            room[: len(samples)] = samples
    return excerpt


def likeness(original: np.ndarray, duplicate: np.ndarray) -> float:
    """Tell how closely one waveform follows another: 1 if wholly, about 0 if no more than chance.

    It is a coherence that 70 % of the original's audible frames reach, so a shared beep does not
    count. Chance is the original's coherence with its own past, so neither does a steady hum.
    """
    (power, one), (_, other) = _spectra(original), _spectra(duplicate)
    audible = np.flatnonzero(power[2:] > _AUDIBLE * np.quantile(power, 0.95)) + 2
    if len(audible) < _FEWEST_FRAMES:
        return 0.0
    reached = np.quantile(_coherence(one[audible], other[audible], _SMOOTH), 0.3)
    chance = np.median(_coherence(one[audible], one[audible - 2], np.ones(1)))
    return float((reached - chance) / (1.05 - chance))


def _spectra(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's power, and its spectrum at unit length with the peaks levelled."""
    hop = len(_WINDOW) // 2
    frames = sliding_window_view(np.pad(np.diff(signal), hop), len(_WINDOW))[::hop]
    spectra = np.fft.rfft(frames * _WINDOW)[:, _BAND].astype(complex)
    power = np.abs(spectra) ** 2
    spectra /= np.sqrt(power + 0.1 * power.max(axis=1, keepdims=True)) + 1e-30
    return power.sum(axis=1), spectra / (np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-30)


def _coherence(one: np.ndarray, other: np.ndarray, smoothing: np.ndarray) -> np.ndarray:
    """Correlate frame by frame, allowing each frequency one shift of phase for all frames."""
    cross = one * other.conj()
    shift = np.angle(np.convolve(cross.sum(axis=0), smoothing, "same"))
    return (cross @ np.exp(-1j * shift)).real
