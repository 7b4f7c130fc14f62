"""Runs side by side, paired on what they share."""
