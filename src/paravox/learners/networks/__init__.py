"""Trained networks. Their settings can be imported without PyTorch."""

from paravox.learners.networks.learners import (
    AttentionRnn,
    CnnLstm,
    End2You,
    FrameGru,
    RawGru,
    WindowCnn,
)
from paravox.learners.networks.svm_learners import AuDeep, PosteriorSvm

__all__ = [
    "AttentionRnn",
    "AuDeep",
    "CnnLstm",
    "End2You",
    "FrameGru",
    "PosteriorSvm",
    "RawGru",
    "WindowCnn",
]
