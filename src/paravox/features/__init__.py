"""A signal to an array, one clip at a time or a corpus at once."""

from paravox.features.collection import extract_inputs, inspect_clips
from paravox.features.families import VERSION, columns, compute, compute_inputs, resolve
from paravox.features.feature import Feature, Input, Level
from paravox.features.inputs import Inputs
from paravox.features.profiles import Profile, profile

__all__ = [
    "VERSION",
    "Feature",
    "Input",
    "Inputs",
    "Level",
    "Profile",
    "columns",
    "compute",
    "compute_inputs",
    "extract_inputs",
    "inspect_clips",
    "profile",
    "resolve",
]
