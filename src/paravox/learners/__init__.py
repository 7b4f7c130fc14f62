"""Learners: arrays and labels to scores."""
