"""The acoustic feature sets of openSMILE: ComParE 2016, eGeMAPSv02, GeMAPSv01b, IS13 Vocalization.

Importing this package is cheap: Numba is loaded by the first call that computes something.
"""

from paravox.features.acoustic.names import LEVELS, columns, kind
from paravox.features.acoustic.timing import row_times, shortest_s

__all__ = ["LEVELS", "columns", "kind", "row_times", "shortest_s"]
