"""The same measures from Praat, through Parselmouth: a black box, for tests and benchmarks."""

import numpy as np
import parselmouth
from parselmouth.praat import call

PERIODS = (0, 0, 0.0001, 0.02, 1.3)
CPPS = ("no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")


def sound(signal, rate):
    return parselmouth.Sound(signal.astype(float), rate)


def pitch_track(sound, floor=75, ceiling=600):
    """Return the times of Praat's frames and their pitch, which is NaN where unvoiced."""
    pitch = sound.to_pitch(0.01, floor, ceiling)
    f0 = pitch.selected_array["frequency"]
    return pitch.xs(), np.where(f0 > 0, f0, np.nan)


def pitch(sound):
    f0 = pitch_track(sound)[1]
    semitones = 12 * np.log2(f0)
    return {
        "f0_median_hz": np.nanmedian(f0),
        "f0_sd_semitones": np.nanstd(semitones, ddof=1),
        "voiced_percent": 100 * np.isfinite(f0).mean(),
    }


def perturbation(sound):
    pulses = call(sound, "To PointProcess (periodic, cc)", 75, 600)

    def jitter(kind):
        return call(pulses, f"Get jitter ({kind})", *PERIODS)

    def shimmer(kind):
        return call([sound, pulses], f"Get shimmer ({kind})", *PERIODS, 1.6)

    return {
        "jitter_local_percent": 100 * jitter("local"),
        "jitter_absolute_us": 1e6 * jitter("local, absolute"),
        "jitter_rap_percent": 100 * jitter("rap"),
        "jitter_ppq5_percent": 100 * jitter("ppq5"),
        "shimmer_local_percent": 100 * shimmer("local"),
        "shimmer_local_db": shimmer("local_dB"),
        **{f"shimmer_apq{n}_percent": 100 * shimmer(f"apq{n}") for n in (3, 5, 11)},
    }


def harmonicity(sound):
    return {"hnr_db": call(sound.to_harmonicity_cc(), "Get mean", 0, 0)}


def cepstrum(sound):
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    return {"cpps_db": call(cepstrogram, "Get CPPS", *CPPS)}


def formants(sound):
    """Return the medians at the times of the voiced frames."""
    times, f0 = pitch_track(sound)
    tracks, voiced = sound.to_formant_burg(), times[np.isfinite(f0)]
    medians = {}
    for n in (1, 2, 3, 4):
        medians[f"f{n}_median_hz"] = np.nanmedian([tracks.get_value_at_time(n, t) for t in voiced])
        widths = [tracks.get_bandwidth_at_time(n, t) for t in voiced]
        medians[f"f{n}_bandwidth_hz"] = np.nanmedian(widths)
    return medians


def intensity(sound):
    return {"intensity_mean_db": sound.get_intensity()}


def measures(signal, rate):
    audio, parts = (
        sound(signal, rate),
        (pitch, perturbation, harmonicity, cepstrum, formants, intensity),
    )
    return {name: value for part in parts for name, value in part(audio).items()}
