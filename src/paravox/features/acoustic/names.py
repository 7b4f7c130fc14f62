"""The sets, their levels and their columns, under openSMILE's names and in its order."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from paravox.features.feature import Feature, Level

LEVELS: dict[str, tuple[Level, ...]] = {
    "compare": ("functionals", "frames", "deltas"),
    "egemaps": ("functionals", "frames"),
    "gemaps": ("functionals", "frames"),
    "voc": ("frames",),
}

Names = tuple[str, ...]


def _words(text: str, form: str = "{}") -> Names:
    return tuple(form.format(word) for word in text.split())


def _each(contours: Iterable[str], functionals: Names) -> Names:
    return tuple(f"{contour}_{functional}" for contour in contours for functional in functionals)


def _with_deltas(contours: Names) -> Names:
    return contours + _deltas(contours)


def _deltas(contours: Names) -> Names:
    return tuple(contour.replace("_sma", "_sma_de") for contour in contours)


_SEGMENTS = _words("meanSegLen maxSegLen minSegLen segLenStddev")
_SLOPES = _words("meanRisingSlope stddevRisingSlope meanFallingSlope stddevFallingSlope")


def _compare() -> dict[Level, Names]:
    voicing = _words(
        "F0final voicingFinalUnclipped jitterLocal jitterDDP shimmerLocal logHNR", "{}_sma"
    )
    energy = _words(
        "audspec_lengthL1norm audspecRasta_lengthL1norm pcm_RMSenergy pcm_zcr", "{}_sma"
    )
    spectral = (
        *(f"audSpec_Rfilt_sma[{band}]" for band in range(26)),
        *_words(
            """fband250-650 fband1000-4000 spectralRollOff25.0 spectralRollOff50.0
            spectralRollOff75.0 spectralRollOff90.0 spectralFlux spectralCentroid spectralEntropy
            spectralVariance spectralSkewness spectralKurtosis spectralSlope psySharpness
            spectralHarmonicity""",
            "pcm_fftMag_{}_sma",
        ),
        *(f"mfcc_sma[{order}]" for order in range(1, 15)),
    )
    extremes = _words("range maxPos minPos")
    distribution = _words(
        """quartile1 quartile2 quartile3 iqr1-2 iqr2-3 iqr1-3 percentile1.0 percentile99.0
        pctlrange0-1 stddev skewness kurtosis"""
    )
    course = _words(
        """upleveltime25 upleveltime50 upleveltime75 upleveltime90 risetime leftctime
        lpgain lpc0 lpc1 lpc2 lpc3 lpc4"""
    )
    trend = _words("linregc1 linregc2 linregerrQ qregc1 qregc2 qregc3 qregerrQ centroid")
    peaks = _words(
        """meanPeakDist peakDistStddev peakRangeAbs peakRangeRel peakMeanAbs peakMeanMeanDist
        peakMeanRel minRangeRel"""
    )
    means = _words("amean flatness posamean rqmean")
    general = extremes + distribution + _SEGMENTS + course
    return {
        "frames": voicing + energy + spectral,
        "deltas": _deltas(voicing + energy + spectral),
        "functionals": (
            *_each(_with_deltas(energy) + _with_deltas(spectral), general),
            *_each(_with_deltas(voicing), means + extremes + trend + distribution + course),
            *_each(["F0final_sma_ff0"], ("nnz", *_SEGMENTS)),
            *_each(energy + spectral, _words("amean flatness rqmean") + peaks + _SLOPES + trend),
            *_each(_deltas(energy + spectral), means[1:] + peaks + _SLOPES),
        ),
    }


def _egemaps() -> dict[Level, Names]:
    tilt = _words("alphaRatio{} hammarbergIndex{} slope{}0-500 slope{}500-1500 spectralFlux{}")
    spectral = tilt + _words("mfcc1{} mfcc2{} mfcc3{} mfcc4{}")
    voice = _words(
        """F0semitoneFrom27.5Hz jitterLocal shimmerLocaldB HNRdBACF logRelF0-H1-H2 logRelF0-H1-A3
        F1frequency F1bandwidth F1amplitudeLogRelF0 F2frequency F2bandwidth F2amplitudeLogRelF0
        F3frequency F3bandwidth F3amplitudeLogRelF0""",
        "{}_sma3nz",
    )
    everywhere = tuple(f"{name.format('')}_sma3" for name in spectral)
    voiced = tuple(f"{name.format('V')}_sma3nz" for name in spectral)
    unvoiced = tuple(f"{name.format('UV')}_sma3nz" for name in tilt)
    moments = _words("amean stddevNorm")
    percentiles = _words("percentile20.0 percentile50.0 percentile80.0 pctlrange0-2")
    return {
        "frames": ("Loudness_sma3", *everywhere, *voice),
        "functionals": (
            *_each([voice[0], "loudness_sma3"], moments + percentiles + _SLOPES),
            *_each(everywhere[4:] + voice[1:] + voiced, moments),
            *_each(unvoiced, ("amean",)),
            *_words(
                """loudnessPeaksPerSec VoicedSegmentsPerSec MeanVoicedSegmentLengthSec
                StddevVoicedSegmentLengthSec MeanUnvoicedSegmentLength StddevUnvoicedSegmentLength
                equivalentSoundLevel_dBp"""
            ),
        ),
    }


def _gemaps() -> dict[Level, Names]:
    extension = ("spectralFlux", "mfcc", "F2bandwidth", "F3bandwidth", "equivalentSoundLevel")
    return {
        level: tuple(name for name in names if not name.startswith(extension))
        for level, names in _egemaps().items()
    }


def _voc() -> dict[Level, Names]:
    cepstrum = tuple(f"pcm_fftMag_mfcc[{order}]" for order in range(1, 13))
    return {"frames": cepstrum + _words("pcm_LOGenergy voiceProb HNR F0 pcm_zcr")}


_SETS = {"compare": _compare, "egemaps": _egemaps, "gemaps": _gemaps, "voc": _voc}


@cache
def columns(feature: Feature) -> Names:
    """Return the names of a feature's columns.

    >>> columns(Feature("compare", "deltas"))[-1]
    'mfcc_sma_de[14]'
    """
    return _SETS[feature.name]()[feature.level]


Kind = Literal["loudness", "pitch", "voice quality", "spectrum"]

_PREFIXES: dict[Kind, Names] = {
    "loudness": _words("audspec Loudness loudness pcm_RMSenergy pcm_LOGenergy equivalentSound"),
    "pitch": _words("F0 VoicedSegments MeanVoiced StddevVoiced MeanUnvoiced StddevUnvoiced"),
    "voice quality": _words("voicing voiceProb jitter shimmer logHNR HNR logRelF0"),
}


def kind(column: str) -> Kind:
    """Return the side of the voice that a column of any set and level describes.

    >>> kind("jitterLocal_sma_de_quartile1")
    'voice quality'
    """
    return next((kind for kind, heads in _PREFIXES.items() if column.startswith(heads)), "spectrum")
