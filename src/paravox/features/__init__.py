"""A recording to arrays, one at a time or a corpus at once."""

from paravox.features.base import Feature, FeatureSet, FeatureSpec, Level
from paravox.features.batch import FeatureBatch
from paravox.features.collect import extract_inputs, inspect_clips
from paravox.features.registry import VERSION, columns, compute, feature_set, resolve
from paravox.features.stats import AudioStats

__all__ = [
    "VERSION",
    "AudioStats",
    "Feature",
    "FeatureBatch",
    "FeatureSet",
    "FeatureSpec",
    "Level",
    "columns",
    "compute",
    "extract_inputs",
    "feature_set",
    "inspect_clips",
    "resolve",
]
