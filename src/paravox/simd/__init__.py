"""Kernels that run one scalar algorithm on eight frames, or eight contours, at once."""

from paravox.simd.compiler import helper, kernel
from paravox.simd.complex import Complex, reciprocal, squared_size
from paravox.simd.elementary import dot, dot_four, exp, log, ratio, split
from paravox.simd.strips import Strip, buffer, count_groups, lanes, scratch
from paravox.simd.vector import LANES, Lanes, any_lane, every_other, narrow, preceding, where, widen

__all__ = [
    "LANES",
    "Complex",
    "Lanes",
    "Strip",
    "any_lane",
    "buffer",
    "count_groups",
    "dot",
    "dot_four",
    "every_other",
    "exp",
    "helper",
    "kernel",
    "lanes",
    "log",
    "narrow",
    "preceding",
    "ratio",
    "reciprocal",
    "scratch",
    "split",
    "squared_size",
    "where",
    "widen",
]
