"""Why a value is NaN, or should not be trusted. The values tell, so cached ones do too."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np

from paravox.features.voice import names


class VoiceCaution(StrEnum):
    UNVOICED = (
        "No frame is voiced, so pitch and all that rests on it are NaN (silence, noise, a whisper, "
        "or a voice outside --pitch-range)"
    )
    FEW_PERIODS = (
        "Too few regular periods follow one another, so some measures of jitter, shimmer or spread "
        "are NaN"
    )
    LOW_RATE = (
        "The sample rate is below 10 kHz, which is too low for CPPS and the spectrum's slope and "
        "tilt (NaN); HNR, jitter and shimmer do not compare with those of a wider band"
    )
    FEW_FORMANTS = (
        "The upper formants are NaN, since the sample rate is too low to hold them (it takes twice "
        "the formant ceiling) or the sound has none"
    )
    FAINT = "The voice is too faint beside the loudest sound for an HNR, which is NaN"
    RUNNING_SPEECH = (
        "Jitter and shimmer are meant for one steady vowel. On running speech or a changing voice "
        "they also measure its changes"
    )


def on_clip(value: Mapping[str, float]) -> list[VoiceCaution]:
    def lacks(*columns: str) -> bool:
        return any(np.isnan(value[column]) for column in columns)

    voiced = value["voiced_percent"] > 0
    # One sign alone is common in a sustained vowel, such as a stretch of doubled periods.
    unsteady = [
        value["voice_break_count"] >= 2,
        value["f0_sd_semitones"] > 1,
        value["intensity_sd_db"] > 3.3,
    ]
    found = {
        VoiceCaution.UNVOICED: not voiced,
        VoiceCaution.LOW_RATE: lacks("cpps_db") and not lacks("intensity_mean_db"),
        VoiceCaution.FEW_PERIODS: voiced
        and lacks(*names.JITTER, *names.SHIMMER, "f0_sd_semitones"),
        VoiceCaution.FEW_FORMANTS: voiced and lacks(*names.FORMANT_MEDIANS),
        VoiceCaution.FAINT: voiced and lacks("hnr_db"),
        VoiceCaution.RUNNING_SPEECH: sum(unsteady) >= 2,
    }
    return [caution for caution, applies in found.items() if applies]


def on_frames(tracks: Mapping[str, np.ndarray]) -> list[VoiceCaution]:
    if not tracks["voiced"].any():
        return [VoiceCaution.UNVOICED]
    return [VoiceCaution.FEW_FORMANTS] if np.isnan(tracks["f4_hz"]).all() else []
