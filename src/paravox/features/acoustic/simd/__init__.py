"""Kernels that run one scalar algorithm on eight frames, or eight contours, at once."""

from paravox.features.acoustic.simd.compiler import helper, kernel
from paravox.features.acoustic.simd.complex import Complex
from paravox.features.acoustic.simd.elementary import dot, exp, log, ratio
from paravox.features.acoustic.simd.vector import (
    LANES,
    Lanes,
    Strip,
    any_lane,
    buffer,
    count_groups,
    lanes,
    narrow,
    preceding,
    where,
    widen,
)

__all__ = [
    "LANES",
    "Complex",
    "Lanes",
    "Strip",
    "any_lane",
    "buffer",
    "count_groups",
    "dot",
    "exp",
    "helper",
    "kernel",
    "lanes",
    "log",
    "narrow",
    "preceding",
    "ratio",
    "where",
    "widen",
]
