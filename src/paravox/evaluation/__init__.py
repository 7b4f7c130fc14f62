"""Protocols, scores with intervals, and the audit of a corpus."""
