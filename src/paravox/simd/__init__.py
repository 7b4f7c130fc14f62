"""Kernels that run one scalar algorithm on eight frames, or eight contours, at once."""

from paravox.simd.compiler import helper, kernel
from paravox.simd.elementary import (
    Complex,
    dot,
    dot_four,
    exp,
    log,
    ratio,
    reciprocal,
    sigmoid,
    split,
    squared_size,
    tanh,
)  # fmt: skip
from paravox.simd.strips import Strip, buffer, count_groups, lanes, scratch
from paravox.simd.vector import (
    LANES,
    Lanes,
    any_lane,
    every_other,
    multiply_add,
    narrow,
    preceding,
    where,
    widen,
)  # fmt: skip

__all__ = [
    "LANES", "Complex", "Lanes", "Strip", "any_lane", "buffer", "count_groups", "dot", "dot_four",
    "every_other", "exp", "helper", "kernel", "lanes", "log", "multiply_add", "narrow", "preceding",
    "ratio", "reciprocal", "scratch", "sigmoid", "split", "squared_size", "tanh", "where", "widen",
]  # fmt: skip
