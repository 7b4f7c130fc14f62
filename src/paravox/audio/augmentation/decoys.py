"""Synthetic sounds that are no events, for a model that has heard few real ones.

Nothing here keeps an event's pitch and timbre: reversed or chopped events taught a model that any
real voice in its natural order is an event.
"""

import numpy as np
import soxr
from scipy.signal import lfilter

from paravox.audio.augmentation.channels import log_uniform
from paravox.audio.augmentation.noises import synthetic_noise
from paravox.audio.samples import RATE

_CHANCES = {"slower": 0.2, "faster": 0.15, "noise": 0.2, "calls": 0.3, "tune": 0.15}
_SPEEDS = {"slower": (0.35, 0.65), "faster": (1.6, 2.6)}
_FORMANTS_HZ = (300, 850), (900, 2200), (2300, 3000), (3200, 3900)
_LONGEST_S = 2.5  # Of a call or a note.


def decoy(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a sound as long as the signal: that at a far other speed, or a made-up one."""
    kind = rng.choice(list(_CHANCES), p=list(_CHANCES.values()))
    if kind in _SPEEDS:
        sound = _at_speed(signal, rng, log_uniform(rng, *_SPEEDS[kind]))
    else:
        sound = {"noise": synthetic_noise, "calls": _calls, "tune": _tune}[kind](rng, len(signal))
    return (sound * (np.abs(signal).max() / (np.abs(sound).max() + 1e-20))).astype(np.float32)


def _at_speed(signal: np.ndarray, rng: np.random.Generator, speed: float) -> np.ndarray:
    played = soxr.resample(signal, RATE * speed, RATE)
    start = np.abs(played).argmax() - rng.integers(len(signal))
    return np.resize(played[max(0, min(start, len(played) - len(signal))) :], len(signal))


def _calls(rng: np.random.Generator, size: int) -> np.ndarray:
    """Babble, laughs, screams and animals: one voice, as a harmonic source behind formants."""
    pitch_hz, length_s, gap_s = (
        log_uniform(rng, *bounds) for bounds in ((90, 1200), (0.08, 1.5), (0.03, 0.6))
    )
    glide, arch, tilt, tract = rng.uniform([0.01, -0.1, 0, 0.85], [0.2, 0.6, 1, 1.5])
    jitter, breath = log_uniform(rng, 0.002, 0.08), log_uniform(rng, 0.01, 0.5)
    sound, place = np.zeros(size), int(rng.uniform(0, 0.3) * size)
    while place < size:
        seconds = min(_LONGEST_S, length_s * 2 ** rng.normal(0, 0.4)) + 0.025
        along = np.linspace(0, 1, int(seconds * RATE))
        octaves = rng.normal(0, 0.15) + arch * (np.sin(np.pi * along**0.7) - 0.6)
        for depth, turns_per_s in (glide, 3), (jitter, 150):
            knots = rng.standard_normal(int(turns_per_s * seconds) + 2)
            octaves += depth * np.interp(along * (len(knots) - 1), range(len(knots)), knots)
        harmonics = np.arange(1, 41)
        source = _partials(pitch_hz * 2**octaves, harmonics, 1 / harmonics**tilt)
        source += breath * source.std() * rng.standard_normal(len(along))
        call = _vowel(rng, source * (1 - along), tract) + _vowel(rng, source * along, tract)
        swell = np.abs(np.sin(np.pi * along ** rng.uniform(0.4, 1.2))) ** rng.uniform(0.3, 1)
        call *= swell * 2 ** rng.normal(0, 0.5) / (call.std() + 1e-20)
        sound[place : place + len(call)] = call[: size - place]
        place += len(call) + int(gap_s * 2 ** rng.normal(0, 0.6) * RATE)
    return sound


def _vowel(rng: np.random.Generator, source: np.ndarray, tract: float) -> np.ndarray:
    for bounds in _FORMANTS_HZ:
        angle = 2 * np.pi * rng.uniform(*bounds) * tract / RATE
        radius = np.exp(-np.pi * rng.uniform(80, 250) / RATE)
        poles = [1, -2 * radius * np.cos(angle), radius**2]
        source = lfilter([sum(poles)], poles, source)
    return source


def _tune(rng: np.random.Generator, size: int) -> np.ndarray:
    """Music boxes, bells, beeps and sirens: notes of one instrument."""
    base_hz, beat_s, decay_s, turns_per_s = (
        log_uniform(rng, *bounds) for bounds in ((150, 2000), (0.1, 1.2), (0.1, 10), (0.3, 8))
    )
    numbers = np.arange(1, rng.integers(2, 13))
    ratios = numbers ** (1 if rng.random() < 0.7 else rng.uniform(1, 1.7))
    gains = 10 ** rng.normal(0, 0.4, len(numbers)) / numbers ** rng.uniform(0, 1.5)
    semitones, vibrato = rng.choice([0, 2, 7, 12]), rng.choice([0, 0, 0.02, 0.3])
    time_s = np.arange(int(min(_LONGEST_S, beat_s * rng.uniform(0.5, 2)) * RATE)) / RATE
    envelope = np.exp(-time_s / decay_s) * np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.01)
    sound, place = np.zeros(size), 0
    while place < size:
        octaves = vibrato * np.sin(2 * np.pi * turns_per_s * (time_s + place / RATE))
        pitch_hz = base_hz * 2 ** (octaves + rng.integers(semitones + 1) / 12)
        note = _partials(pitch_hz, ratios, gains) * envelope
        sound[place : place + len(note)] += note[: size - place]
        place += int(beat_s * rng.choice([1, 1, 2]) * RATE)
    return sound


def _partials(pitch_hz: np.ndarray, ratios: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Sum the partials that stay below half the sample rate."""
    phase = (np.cumsum(pitch_hz) * (2 * np.pi / RATE)).astype(np.float32)
    total = np.zeros(len(phase), np.float32)
    for ratio, gain in zip(ratios.tolist(), gains.tolist(), strict=True):
        if ratio * pitch_hz.max() < RATE / 2:
            total += gain * np.sin(ratio * phase)
    return total
