"""Kernels that run one scalar algorithm on several frames, or several contours, at once."""

from paravox.simd.compiler import helper, kernel
from paravox.simd.elementary import (
    Complex,
    dot,
    exp,
    item,
    log,
    ratio,
    reciprocal,
    sigmoid,
    split,
    squared_size,
    tanh,
)  # fmt: skip
from paravox.simd.pairs import dot_pairs, pair_up
from paravox.simd.strips import Strip, buffer, count_groups, lanes, per_thread, scratch, transpose
from paravox.simd.vector import (
    LANES,
    Lanes,
    any_lane,
    cumulative,
    every_other,
    largest,
    multiply_add,
    narrow,
    preceding,
    where,
    widen,
)  # fmt: skip

__all__ = [
    "LANES", "Complex", "Lanes", "Strip", "any_lane", "buffer", "count_groups", "cumulative",
    "dot", "dot_pairs", "every_other", "exp", "helper", "item", "kernel", "lanes", "largest", "log",
    "multiply_add", "narrow", "pair_up", "per_thread", "preceding", "ratio", "reciprocal",
    "scratch", "sigmoid", "split", "squared_size", "tanh", "transpose", "where", "widen",
]  # fmt: skip
