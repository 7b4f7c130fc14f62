"""From a sound to its tracks, and from those to the measures of the whole."""

import math
from functools import cached_property

import numpy as np

from paravox.features.voice import (
    adaptive_pitch,
    cepstrum,
    formants,
    harmonicity,
    names,
    perturbation,
    pitch,
    pulses,
    rhythm,
    spectrum,
)
from paravox.features.voice.settings import INFANT, Settings
from paravox.features.voice.sound import Sound
from paravox.features.voice.statistics import mean, median, quantile, standard_deviation
from paravox.features.voice.timing import NARROW_RATE, frame_times

_USUAL_FLOOR_HZ = 75
_LONGEST_PERIOD_S = 0.02
_BREAK_PERIODS = 1.25  # Of the floor: a longer gap between pulses is a voice break.
_ADULT_CEILING_HZ, _CHILD_CEILING_HZ = 5500, 8000
# A shorter vocal tract tends to go with a higher voice: from men through women to infants.
_CEILING_BY_PITCH = (140, 180, 240, 300, 400), (5000, 5500, 5500, 6500, _CHILD_CEILING_HZ)

Measures = dict[str, float]


class Analysis:
    """Each track is computed once, when it is first needed."""

    def __init__(self, sound: Sound, settings: Settings) -> None:
        self.sound, self.settings = sound, settings
        self.times_s = frame_times(sound.duration_s)

    def frames(self) -> dict[str, np.ndarray]:
        resonances = np.full((len(names.FORMANT_TRACKS), len(self.times_s)), np.nan, np.float32)
        resonances[:, self.voiced] = self.formant_tracks.T
        return {
            "f0_hz": self.f0_hz,
            "voiced": self.voiced,
            "intensity_db": self.intensity_db,
            "hnr_db": _nearest(self.times_s, *self.harmonicity),
            **dict(zip(names.FORMANT_TRACKS, resonances, strict=True)),
        }

    def functionals(self) -> Measures:
        """What cannot be measured is left out, or NaN."""
        measures = {"voiced_percent": 100 * self.voiced.mean()} | self.intensity() | self.cepstrum()
        if self.voiced.any():
            measures |= self.pitch() | self.perturbation() | self.formants() | self.spectrum()
            measures |= rhythm.measure(self.intensity_db, self.voiced)
            measures["hnr_db"] = mean(self.harmonicity[1])
        if self.sound.rate < NARROW_RATE:
            measures |= dict.fromkeys(names.WIDE_BAND, math.nan)
        return measures

    def pitch(self) -> Measures:
        low, high = quantile(self.f0_hz, 0.05), quantile(self.f0_hz, 0.95)
        return {
            "f0_median_hz": median(self.f0_hz),
            "f0_sd_semitones": standard_deviation(12 * np.log2(self.f0_hz)),
            "f0_p5_hz": low,
            "f0_p95_hz": high,
            "f0_range_semitones": 12 * math.log2(high / low),
        }

    def perturbation(self) -> Measures:
        found = pulses.find(self.sound, self.times_s, self.f0_hz)
        longest_s = max(_LONGEST_PERIOD_S, _BREAK_PERIODS / self.floor_hz)
        gaps_s = np.diff(found.times_s)
        breaks_s = gaps_s[gaps_s > _BREAK_PERIODS / self.floor_hz]
        return {
            **perturbation.jitter(found, longest_s),
            **perturbation.shimmer(found, longest_s),
            "voice_break_count": len(breaks_s),
            "voice_break_percent": 100 * breaks_s.sum() / self.sound.duration_s,
        }

    def cepstrum(self) -> Measures:
        times_s, prominences_db = cepstrum.track(self.narrow)
        heard, voiced = (
            _nearest(times_s, self.times_s, mask) for mask in (self.powers > 0, self.voiced)
        )
        return {
            "cpps_db": mean(prominences_db[heard]),
            "cpps_voiced_db": mean(prominences_db[voiced]),
        }

    def formants(self) -> Measures:
        medians = zip(names.FORMANT_MEDIANS, map(median, self.formant_tracks.T), strict=True)
        return dict(medians, formant_ceiling_hz=self.ceiling_hz)

    def spectrum(self) -> Measures:
        return spectrum.measure(self.narrow, self.times_s[self.voiced], self.f0_hz[self.voiced])

    def intensity(self) -> Measures:
        return {
            "intensity_mean_db": float(rhythm.decibels(self.powers.mean())),
            "intensity_sd_db": standard_deviation(self.intensity_db[self.voiced]),
        }

    @cached_property
    def narrow(self) -> Sound:
        return self.sound.resampled(NARROW_RATE)

    @cached_property
    def f0_hz(self) -> np.ndarray:
        if self.settings.pitch_range:
            f0_hz = pitch.track(self.sound, self.times_s, *self.settings.pitch_range)
        else:
            f0_hz = adaptive_pitch.track(self.narrow, self.times_s)
        return np.where(self.powers > 0, f0_hz, np.nan)  # Rounding errors can be periodic.

    @cached_property
    def voiced(self) -> np.ndarray:
        return np.isfinite(self.f0_hz)

    @cached_property
    def floor_hz(self) -> float:
        """Unless it is given, it is the usual one for any voice that keeps above that."""
        if self.settings.pitch_range:
            return self.settings.pitch_range[0]
        return float(np.fmin(_USUAL_FLOOR_HZ, 0.9 * quantile(self.f0_hz, 0.1)))

    @cached_property
    def ceiling_hz(self) -> int:
        if self.settings.formant_ceiling:
            return self.settings.formant_ceiling
        if self.settings.pitch_range:
            return _CHILD_CEILING_HZ if self.floor_hz >= INFANT[0] else _ADULT_CEILING_HZ
        # The lower quartile, since excitement raises the pitch and leaves the tract as it is.
        return 500 * round(np.interp(quantile(self.f0_hz, 0.25), *_CEILING_BY_PITCH) / 500)

    @cached_property
    def formant_tracks(self) -> np.ndarray:
        if not self.voiced.any():
            return np.empty((0, len(names.FORMANT_TRACKS)))
        is_resampled_already = 2 * self.ceiling_hz == NARROW_RATE <= self.sound.rate
        source = self.narrow if is_resampled_already else self.sound
        return formants.track(source, self.times_s[self.voiced], self.ceiling_hz)

    @cached_property
    def harmonicity(self) -> tuple[np.ndarray, np.ndarray]:
        return harmonicity.track(self.sound, self.floor_hz)

    @cached_property
    def powers(self) -> np.ndarray:
        return rhythm.powers(self.sound, self.times_s)

    @cached_property
    def intensity_db(self) -> np.ndarray:
        return rhythm.decibels(self.powers)


def _nearest(times_s: np.ndarray, grid_s: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values[np.rint(np.interp(times_s, grid_s, np.arange(len(grid_s)))).astype(int)]
