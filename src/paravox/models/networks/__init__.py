"""Trained networks. Their settings can be imported without PyTorch."""

from paravox.models.networks.learners import AttentionRnn

__all__ = ["AttentionRnn"]
