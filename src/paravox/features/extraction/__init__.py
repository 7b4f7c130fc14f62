"""Rows of features with their times, as `extract` gives them."""

from paravox.features.extraction.pipeline import extract_batches, extract_rows, signal_rows
from paravox.features.extraction.request import ExtractionConfig
from paravox.features.extraction.rows import Rows

__all__ = ["ExtractionConfig", "Rows", "extract_batches", "extract_rows", "signal_rows"]
