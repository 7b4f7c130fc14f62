"""A signal to an array, one clip at a time or a corpus at once."""

from paravox.features.base import Feature, FeatureSpec, Level
from paravox.features.batch import FeatureBatch
from paravox.features.collection import extract_inputs, inspect_clips
from paravox.features.registry import VERSION, columns, compute, compute_inputs, resolve
from paravox.features.stats import AudioStats, profile

__all__ = [
    "VERSION",
    "AudioStats",
    "Feature",
    "FeatureBatch",
    "FeatureSpec",
    "Level",
    "columns",
    "compute",
    "compute_inputs",
    "extract_inputs",
    "inspect_clips",
    "profile",
    "resolve",
]
