"""Rows of features with their times, as `extract` gives them."""

from paravox.features.extraction.pipeline import extract_batches, extract_rows, signal_rows
from paravox.features.extraction.request import Request
from paravox.features.extraction.rows import Rows

__all__ = ["Request", "Rows", "extract_batches", "extract_rows", "signal_rows"]
