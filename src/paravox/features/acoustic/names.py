"""The sets, their levels and their columns, under openSMILE's names and in its order."""

from functools import cache
from typing import Literal, NamedTuple

from paravox.features.base import Feature, Level

Names = tuple[str, ...]


def _words(text: str, form: str = "{}") -> Names:
    return tuple(form.format(word) for word in text.split())


class Block(NamedTuple):
    """Columns that apply the same functionals to each of some contours."""

    contours: Names
    functionals: Names


def _spell(blocks: dict[str, Block]) -> Names:
    return tuple(
        f"{contour}_{functional}"
        for block in blocks.values()
        for contour in block.contours
        for functional in block.functionals
    )


def _deltas(contours: Names) -> Names:
    return tuple(contour.replace("_sma", "_sma_de") for contour in contours)


_VOICING = _words(
    "F0final voicingFinalUnclipped jitterLocal jitterDDP shimmerLocal logHNR", "{}_sma"
)
_ENERGY = _words("audspec_lengthL1norm audspecRasta_lengthL1norm pcm_RMSenergy pcm_zcr", "{}_sma")
_SPECTRAL = (
    *(f"audSpec_Rfilt_sma[{band}]" for band in range(26)),
    *_words(
        """fband250-650 fband1000-4000 spectralRollOff25.0 spectralRollOff50.0 spectralRollOff75.0
        spectralRollOff90.0 spectralFlux spectralCentroid spectralEntropy spectralVariance
        spectralSkewness spectralKurtosis spectralSlope psySharpness spectralHarmonicity""",
        "pcm_fftMag_{}_sma",
    ),
    *(f"mfcc_sma[{order}]" for order in range(1, 15)),
)
_COMPARE_FRAMES = _VOICING + _ENERGY + _SPECTRAL
COMPARE_CONTOURS = _COMPARE_FRAMES + _deltas(_COMPARE_FRAMES)

_MEANS = _words("amean flatness posamean rqmean")
_EXTREMES = _words("range maxPos minPos")
_DISTRIBUTION = _words(
    """quartile1 quartile2 quartile3 iqr1-2 iqr2-3 iqr1-3 percentile1.0 percentile99.0 pctlrange0-1
    stddev skewness kurtosis"""
)
_SEGMENTS = _words("meanSegLen maxSegLen minSegLen segLenStddev")
_COURSE = _words(
    """upleveltime25 upleveltime50 upleveltime75 upleveltime90 risetime leftctime
    lpgain lpc0 lpc1 lpc2 lpc3 lpc4"""
)
_TRENDS = _words("linregc1 linregc2 linregerrQ qregc1 qregc2 qregc3 qregerrQ centroid")
_PEAKS = _words(
    """meanPeakDist peakDistStddev peakRangeAbs peakRangeRel peakMeanAbs peakMeanMeanDist
    peakMeanRel minRangeRel"""
)
_SLOPES = _words("meanRisingSlope stddevRisingSlope meanFallingSlope stddevFallingSlope")
_GENERAL = _EXTREMES + _DISTRIBUTION + _SEGMENTS + _COURSE

COMPARE_BLOCKS = {
    "energy": Block(_ENERGY + _deltas(_ENERGY), _GENERAL),
    "spectral": Block(_SPECTRAL + _deltas(_SPECTRAL), _GENERAL),
    "voicing": Block(
        _VOICING + _deltas(_VOICING), _MEANS + _EXTREMES + _TRENDS + _DISTRIBUTION + _COURSE
    ),
    "voiced segments": Block(("F0final_sma_ff0",), ("nnz", *_SEGMENTS)),
    "peaks": Block(
        _ENERGY + _SPECTRAL, _words("amean flatness rqmean") + _PEAKS + _SLOPES + _TRENDS
    ),
    "delta peaks": Block(_deltas(_ENERGY + _SPECTRAL), _MEANS[1:] + _PEAKS + _SLOPES),
}

# eGeMAPS marks a spectral descriptor's voiced and unvoiced frames with a V or UV at the braces.
_BALANCE = """alphaRatio{0} hammarbergIndex{0} slope{0}0-500 slope{0}500-1500 spectralFlux{0}
    mfcc1{0} mfcc2{0} mfcc3{0} mfcc4{0}"""
_ALL_FRAMES = _words(_BALANCE.format(""), "{}_sma3")
_VOICE = _words(
    """F0semitoneFrom27.5Hz jitterLocal shimmerLocaldB HNRdBACF logRelF0-H1-H2 logRelF0-H1-A3
    F1frequency F1bandwidth F1amplitudeLogRelF0 F2frequency F2bandwidth F2amplitudeLogRelF0
    F3frequency F3bandwidth F3amplitudeLogRelF0""",
    "{}_sma3nz",
)
_MOMENTS = _words("amean stddevNorm")
_PROSODY = _MOMENTS + _words("percentile20.0 percentile50.0 percentile80.0 pctlrange0-2") + _SLOPES

EGEMAPS_BLOCKS = {
    "pitch": Block(_VOICE[:1], _PROSODY),
    "loudness": Block(("loudness_sma3",), _PROSODY),
    "spectral": Block(_ALL_FRAMES[4:], _MOMENTS),
    "voiced": Block(_VOICE[1:] + _words(_BALANCE.format("V"), "{}_sma3nz"), _MOMENTS),
    "unvoiced": Block(_words(_BALANCE.format("UV"), "{}_sma3nz")[:5], ("amean",)),
}
_EGEMAPS_TOTALS = _words(
    """loudnessPeaksPerSec VoicedSegmentsPerSec MeanVoicedSegmentLengthSec
    StddevVoicedSegmentLengthSec MeanUnvoicedSegmentLength StddevUnvoicedSegmentLength
    equivalentSoundLevel_dBp"""
)


def _compare() -> dict[Level, Names]:
    return {
        "functionals": _spell(COMPARE_BLOCKS),
        "frames": _COMPARE_FRAMES,
        "deltas": _deltas(_COMPARE_FRAMES),
    }


def _egemaps() -> dict[Level, Names]:
    return {
        "functionals": _spell(EGEMAPS_BLOCKS) + _EGEMAPS_TOTALS,
        "frames": ("Loudness_sma3", *_ALL_FRAMES, *_VOICE),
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
