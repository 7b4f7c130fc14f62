"""LSTM and GRU recurrences for the CPU, forwards and backwards, with PyTorch's equations.

A step of a small cell takes less than a microsecond, far less than PyTorch needs to dispatch its
operations or BLAS to repack the weights. Here a whole pass is one call, and a SIMD lane is a cell.
"""

from paravox.learners.networks.cells.arithmetic import PANEL
from paravox.learners.networks.cells.passes import Tape, Work, backward, forward

__all__ = ["PANEL", "Tape", "Work", "backward", "forward"]
